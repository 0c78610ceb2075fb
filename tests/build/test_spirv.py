"""Programs from SPIR-V, as clang and the Khronos translator make it, and as written by hand."""

import random
import struct
from pathlib import Path

import harness
import pytest

BUILD_FAILURE, INVALID_VALUE, INVALID_OPERATION, INVALID_SPEC_ID = -11, -30, -59, -71

TRANSLATOR = harness.cmake_setting("CLSCOPE_LLVM_SPIRV")
RELEASE = TRANSLATOR.rpartition("-")[2]

pytestmark = pytest.mark.skipif(not Path(TRANSLATOR).is_file(), reason="there is no llvm-spirv")


def from_source(workshop, source, *options, name="module"):
    workshop.write(f"{name}.cl", source)
    clang = [f"clang-{RELEASE}", "-c", "-target", "spir64", "-emit-llvm"]
    clang += ["-Xclang", "-no-opaque-pointers"] if RELEASE == "15" else []
    harness.run(*clang, *options, f"{name}.cl", "-o", f"{name}.bc", cwd=workshop.folder)
    harness.run(TRANSLATOR, f"{name}.bc", "-o", f"{name}.spv", cwd=workshop.folder)
    return f"{name}.spv"


def assembled(workshop, body, declarations="", annotations=""):
    """A kernel that stores the %answer which `body` computes."""
    text = f"""
        OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability Int8
        OpCapability Float64
        OpCapability DotProduct
        OpCapability DotProductInput4x8Bit
        OpCapability DotProductInput4x8BitPacked
        OpExtension "SPV_KHR_integer_dot_product"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %kernel "answer"
        {annotations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %char = OpTypeInt 8 0
        %int = OpTypeInt 32 0
        %long = OpTypeInt 64 0
        %double = OpTypeFloat 64
        %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer
        %two = OpConstant %int 2
        %seven = OpConstant %int 7
        {declarations}
        %kernel = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        {body}
        OpStore %out %answer
        OpReturn
        OpFunctionEnd
    """
    source = workshop.write("module.spvasm", text)
    harness.run("spirv-as", "--target-env", "spv1.4", source, "-o", "module.spv", cwd=workshop.folder)
    return "module.spv"


def answer(workshop, module, *steps, launch=("run",)):
    result = workshop.run("il", module, *steps, "build-loaded", *launch)
    assert not result.stdout.startswith("status") and not result.stderr, result.stderr
    return int(result.stdout)


GROUP_SUM = """
    typedef struct { int a; float4 b; } pair;
    constant int weights[4] = {1, 2, 3, 4};
    __attribute__((noinline)) int weigh(pair p) { return p.a * weights[(int)sqrt(p.b.y) & 3]; }
    kernel void answer(global int *out) {
        local int parts[64], total;
        int id = get_local_id(0);
        if (id == 0)
            total = 0;
        parts[id] = weigh((pair){id, (float4)(4)});
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&total, parts[63 - id]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = total + max((uint)id - 1, 5u) / 0xffffffffu;
    }
"""


@pytest.mark.parametrize("options", ["-O0", "-O2", "-O0 -g", "-O2 -cl-std=CL2.0"])
def test_clangs_module_gives_what_its_source_does(workshop, options):
    module = from_source(workshop, GROUP_SUM, *options.split())
    assert answer(workshop, module, launch=("launch", 64)) == 3 * sum(range(64)) + 1


def test_modules_link_with_source_and_survive_as_binaries(workshop):
    module = from_source(workshop, "int twice(int x) { return 2 * x; }")
    source = workshop.kernel("twice(21)", before="int twice(int);")
    workshop.run("il", module, "compile-loaded", "compile", source, "link", "", "save", "binary")
    assert workshop.run("load", "binary", "build-loaded", "run").stdout == "42\n"


def with_constants(workshop):
    return assembled(
        workshop,
        """%wide = OpUConvert %int %small
           %whole = OpConvertFToS %int %real
           %sum = OpIAdd %int %wide %whole
           %answer = OpSelect %int %flag %sum %doubled""",
        """%flag = OpSpecConstantFalse %bool
           %small = OpSpecConstant %char 1
           %real = OpSpecConstant %double 10
           %number = OpSpecConstant %int 4
           %doubled = OpSpecConstantOp %int IMul %number %two""",
        "\n".join(
            f"OpDecorate %{name} SpecId {number}"
            for number, name in enumerate(["flag", "small", "real", "number"])
        ),
    )


def constant(number, layout, value):
    return "constant", number, struct.pack(layout, value).hex()


def test_specialisation_constants_choose_the_code(workshop):
    module = with_constants(workshop)
    assert answer(workshop, module) == 8
    assert answer(workshop, module, *constant(3, "i", -50)) == -100
    assert answer(workshop, module, *constant(0, "B", 2)) == 11
    both = [*constant(1, "B", 200), *constant(2, "d", 1e6)]
    assert answer(workshop, module, *constant(0, "B", 1), *both) == 1_000_200
    again = [*constant(3, "i", 1), "build-loaded", *constant(3, "i", 3)]
    assert answer(workshop, module, *again) == 6
    assert workshop.failure("il", module, *constant(9, "i", 1))[0] == INVALID_SPEC_ID
    assert workshop.failure("il", module, *constant(3, "q", 1))[0] == INVALID_VALUE


REWRITTEN = {
    "scalar null": ("%answer = OpIAdd %int %null %seven", "%null = OpConstantNull %int"),
    "pointer difference": (
        """%later = OpPtrAccessChain %pointer %out %seven
           %same = OpPtrEqual %bool %later %out
           %apart = OpPtrDiff %int %later %out
           %answer = OpSelect %int %same %two %apart""",
        "",
    ),
    "construction": (
        """%five = OpISub %int %seven %two
           %sum = OpIAdd %int %five %two
           %half = OpCompositeConstruct %int2 %five %sum
           %all = OpCompositeConstruct %int4 %two %half %two
           %answer = OpCompositeExtract %int %all 2""",
        "%int2 = OpTypeVector %int 2\n%int4 = OpTypeVector %int 4",
    ),
    "logical copy": (
        """%copy = OpCopyLogical %outer_b %value
           %answer = OpCompositeExtract %int %copy 1 1""",
        """%inner_a = OpTypeArray %int %two
           %inner_b = OpTypeArray %int %two
           %outer_a = OpTypeStruct %int %inner_a
           %outer_b = OpTypeStruct %int %inner_b
           %inner = OpConstantComposite %inner_a %two %seven
           %value = OpConstantComposite %outer_a %two %inner""",
    ),
    "local size by id": (
        "%answer = OpCopyObject %int %seven",
        "%one = OpSpecConstant %int 1",
        "OpExecutionModeId %kernel LocalSizeId %one %one %one",
    ),
    "two memory operands": (
        """%variable = OpVariable %private Function
           OpStore %variable %seven
           OpCopyMemory %out %variable Aligned 4 Volatile
           %answer = OpLoad %int %out""",
        "%private = OpTypePointer Function %int",
    ),
}


@pytest.mark.parametrize("case", REWRITTEN)
def test_instructions_that_the_translator_lacks(workshop, case):
    assert answer(workshop, assembled(workshop, *REWRITTEN[case])) == 7


@pytest.mark.parametrize(
    "operation, expected",
    [
        ("OpUDot %int %word %word PackedVectorFormat4x8Bit", 255 * 255 + 14),
        ("OpSDot %int %bytes %bytes", 1 + 14),
        ("OpSUDotAccSat %int %bytes %bytes %seven", -255 + 14 + 7),
        ("OpSDotAccSat %int %word %word %most PackedVectorFormat4x8Bit", 2**31 - 1),
    ],
)
def test_integer_dot_products(workshop, operation, expected):
    declarations = """%char4 = OpTypeVector %char 4
                      %word = OpConstant %int 0xff030201
                      %most = OpConstant %int 0x7ffffffe"""
    body = f"%bytes = OpBitcast %char4 %word\n%answer = {operation}"
    assert answer(workshop, assembled(workshop, body, declarations)) == expected


def test_what_is_no_whole_module_is_refused_at_once(workshop):
    whole = (workshop.folder / with_constants(workshop)).read_bytes()
    physical_64 = struct.pack("3I", 3 << 16 | 14, 2, 2)
    for damaged, cause in [
        (b"kernel void answer(global int *out) {}  ", "does not start as SPIR-V"),
        (whole[:-1], "32-bit words"),
        (whole[:-4], "inside a function"),
        (whole[:-12], "inside an instruction"),
        (whole[:4] + struct.pack("I", 0x20000) + whole[8:], "version"),
        (whole.replace(physical_64, struct.pack("3I", 3 << 16 | 14, 1, 2)), "64 bits"),
        (whole.replace(physical_64, struct.pack("3I", 3 << 16 | 14, 0, 1)), "memory model"),
    ]:
        status, message = workshop.failure("il", workshop.write("bad.spv", damaged))
        assert status == INVALID_VALUE and cause in message


def test_an_invalid_module_fails_its_build_with_a_short_log(workshop):
    module = assembled(workshop, "%answer = OpIAdd %int %two %undefined")
    status, log = workshop.failure("il", module, "build-loaded")
    assert status == BUILD_FAILURE and "module is invalid" in log and len(log.splitlines()) < 5


def test_damaged_modules_never_crash_the_program(workshop):
    chance, steps = random.Random(14), []
    for number, case in enumerate(list(REWRITTEN) * 3):
        if number < len(REWRITTEN):
            (workshop.folder / assembled(workshop, *REWRITTEN[case])).rename(workshop.folder / case)
        words = memoryview(bytearray((workshop.folder / case).read_bytes())).cast("I")
        words[chance.randrange(5, len(words))] ^= 1 << chance.choice([0, 1, 2, 3, 16, 17, 31])
        steps += ["il", workshop.write(f"{number}.spv", words.tobytes()), "build-loaded"]
    statuses = set(workshop.run(*steps).stdout.splitlines())
    assert f"status {BUILD_FAILURE}" in statuses
    assert statuses <= {f"status {BUILD_FAILURE}", f"status {INVALID_VALUE}"}


def test_spirv_is_offered_only_with_the_translator(workshop):
    absent = {"CLSCOPE_LLVM_SPIRV": workshop.folder / "absent"}
    for env, offered in [({}, True), (absent, False)]:
        said = harness.run("clinfo", "--raw", env={**workshop.env, **env}).stdout
        assert ("SPIR-V_1.4" in said, "cl_khr_il_program" in said) == (offered, offered)
    assert workshop.failure("il", with_constants(workshop), env=absent)[0] == INVALID_OPERATION


def hottest_line(workshop, module, launches):
    program = [harness.BUILD / "tests/build/builder", "il", module, "build-loaded"]
    options = ["--runtime", "builtin", "-f", "-o", "run", "--", *program, "repeat", *launches]
    harness.clscope("run", *options, env=workshop.env, cwd=workshop.folder)
    line = harness.report(workshop.folder / "run")["kernels"][0]["lines"][0]
    return Path(line["file"]).name, line["line"], line["text"]


@pytest.mark.uninstrumented
def test_lines_of_debug_information_reach_the_report(workshop):
    hot = "for (int i = 0; i < 20000; i++) x = x * x + (x >> 3);"
    source = f"int mix(int x) {{\n{hot}\nreturn x; }}\n"
    source += "kernel void answer(global int *out) { out[get_global_id(0)] = mix(get_global_id(0)); }"
    module = from_source(workshop, source, "-O0", "-gdwarf-5")
    assert hottest_line(workshop, module, [20, 8192, 64]) == ("module.cl", 2, hot)
    workshop.write("module.cl", "// no longer\n// the text that was compiled\n")
    assert hottest_line(workshop, module, [20, 8192, 64]) == ("module.cl", 2, "")
    detail = harness.clscope("report", workshop.folder / "run", "--kernel", "answer")
    assert "module.cl:2" in detail.stdout


@pytest.mark.uninstrumented
def test_bare_lines_and_embedded_text_reach_the_report(workshop):
    module = assembled(
        workshop,
        """OpLine %main 1 1
           %start = OpLoad %int %out
           OpBranch %loop
           %loop = OpLabel
           OpLine %part 2 1
           %x = OpPhi %int %start %entry %answer %loop
           %i = OpPhi %int %two %entry %next %loop
           %square = OpIMul %int %x %x
           %answer = OpIAdd %int %square %i
           %next = OpIAdd %int %i %seven
           %more = OpULessThan %bool %next %end
           OpBranchConditional %more %loop %exit
           %exit = OpLabel
           OpLine %main 3 1""",
        "%end = OpConstant %int 200000000",
        '%main = OpString "main.cl"\n%part = OpString "/made/up/part.h"\n'
        'OpSource OpenCL_C 120 %part "cold\nho"\nOpSourceContinued "t\n"',
    )
    assert hottest_line(workshop, module, [8, 1, 1]) == ("part.h", 2, "hot")
