"""Writes hwloc's XML for machines, from their published core counts, caches and clocks."""

from dataclasses import dataclass, field

MIB = 1024 * 1024


@dataclass
class Cluster:
    cores: list  # each a list of CPU numbers
    kind: str  # what clscope should call them
    infos: dict = field(default_factory=dict)
    l3: tuple = ("shared", 24)  # a name and a size in MiB, or None


def single(first, count):
    return [[cpu] for cpu in range(first, first + count)]


def paired(first, count):
    return [[cpu, cpu + 1] for cpu in range(first, first + 2 * count, 2)]


def split(first, count, distance):
    return [[cpu, cpu + distance] for cpu in range(first, first + count)]


def intel(core_type, megahertz):
    return {"CoreType": core_type, "FrequencyMaxMHz": megahertz}


MACHINES = {
    "i5-12400": [Cluster(paired(0, 6), "uniform", intel("IntelCore", 4400))],
    "i9-12900K": [
        Cluster(paired(0, 6), "performance", intel("IntelCore", 5100)),
        Cluster(paired(12, 2), "performance", intel("IntelCore", 5200)),
        Cluster(single(16, 8), "efficiency", intel("IntelAtom", 3900)),
    ],
    "Ultra 7 155H": [
        Cluster([[0, 5], [1, 2], [3, 4], *paired(6, 3)], "performance", intel("IntelCore", 4800)),
        Cluster(single(12, 8), "efficiency", intel("IntelAtom", 3800)),
        Cluster(single(20, 2), "low-power", intel("IntelAtom", 2500), l3=None),
    ],
    "i9-10900K with favoured cores": [
        Cluster(split(0, 8, 10), "uniform", {"FrequencyMaxMHz": 5100}),
        Cluster(split(8, 2, 10), "uniform", {"FrequencyMaxMHz": 5300}),
    ],
    "RK3588": [
        Cluster(single(0, 4), "efficiency", {"LinuxCapacity": 414}),
        Cluster(single(4, 2), "performance", {"LinuxCapacity": 1024}),
        Cluster(single(6, 2), "performance", {"LinuxCapacity": 1002}),
    ],
    "Snapdragon 8 Gen 1": [
        Cluster(single(0, 4), "efficiency", {"LinuxCapacity": 261}),
        Cluster(single(4, 3), "middle", {"LinuxCapacity": 825}),
        Cluster(single(7, 1), "performance", {"LinuxCapacity": 1024}),
    ],
    "Ryzen 5 8500G": [
        Cluster(split(0, 2, 6), "performance", {"FrequencyMaxMHz": 5000}),
        Cluster(split(2, 4, 6), "efficiency", {"FrequencyMaxMHz": 3700}),
    ],
    "Ryzen AI 7 350 under hwloc 2.15": [
        Cluster(split(0, 4, 8), "performance", {"CoreType": "AMDPerformance"}),
        Cluster(split(4, 4, 8), "efficiency", {"CoreType": "AMDEfficieny"}),
    ],
    "AMD's three types": [
        Cluster(single(0, 2), "performance", {"CoreType": "AMDPerformance"}),
        Cluster(single(2, 4), "efficiency", {"CoreType": "AMDEfficiency"}),
        Cluster(single(6, 2), "low-power", {"CoreType": "AMDLowPower"}),
    ],
    "a type of the future": [
        Cluster(single(0, 2), "performance", intel("IntelCore", 5000)),
        Cluster(single(2, 4), "efficiency", intel("IntelNovel", 3000)),
    ],
    "Ryzen AI 9 HX 370 with no kinds reported": [
        Cluster(split(0, 4, 12), "performance", l3=("first", 16)),
        Cluster(split(4, 8, 12), "efficiency", l3=("second", 8)),
    ],
    "Ryzen 9 7950X3D": [
        Cluster(split(0, 8, 16), "uniform", {"FrequencyMaxMHz": 5250}, l3=("stacked", 96)),
        Cluster(split(8, 8, 16), "uniform", {"FrequencyMaxMHz": 5750}, l3=("plain", 32)),
    ],
}


def mask(cores):
    return f"0x{sum(1 << cpu for core in cores for cpu in core):08x}"


def node(kind, cores, children="", attributes=""):
    return (
        f'<object type="{kind}" cpuset="{mask(cores)}" complete_cpuset="{mask(cores)}" '
        f'nodeset="0x1" complete_nodeset="0x1" {attributes}>{children}</object>\n'
    )


def core_node(cpus):
    units = "".join(node("PU", [[cpu]], attributes=f'os_index="{cpu}"') for cpu in cpus)
    return node("Core", [cpus], units)


def infos_of(infos):
    return "".join(f'<info name="{name}" value="{value}"/>' for name, value in infos.items())


def write_topology(name, path, allowed=None):
    clusters = MACHINES[name]
    cores = [core for cluster in clusters for core in cluster.cores]
    package = infos_of({"CPUModel": name}) + node("NUMANode", cores, attributes='os_index="0"')
    for l3 in dict.fromkeys(cluster.l3 for cluster in clusters):
        under = [core for cluster in clusters if cluster.l3 == l3 for core in cluster.cores]
        text = "".join(map(core_node, under))
        if l3:
            attributes = f'cache_size="{l3[1] * MIB}" depth="3" cache_type="0"'
            text = node("L3Cache", under, text, attributes)
        package += text
    usable = f'allowed_cpuset="{mask([allowed] if allowed else cores)}" allowed_nodeset="0x1"'
    kinds = "".join(
        f'<cpukind cpuset="{mask(cluster.cores)}">{infos_of(cluster.infos)}</cpukind>\n'
        for cluster in clusters
        if cluster.infos
    )
    machine = node("Machine", cores, node("Package", cores, package), f'os_index="0" {usable}')
    topology = f'<topology version="2.0">\n{machine}{kinds}</topology>'
    path.write_text(f'<?xml version="1.0"?>\n{topology}\n')
    return path


def write_sysfs(name, root):
    """What hwloc's Linux backend reads of an AMD machine whose clusters differ in frequency."""
    files = {"proc/cpuinfo": "", "proc/hwloc-nofile-info": "Architecture: x86_64"}
    cores = [(core, cluster) for cluster in MACHINES[name] for core in cluster.cores]
    units = sorted((cpu, place) for place, (core, _) in enumerate(cores) for cpu in core)
    files["sys/devices/system/cpu/online"] = f"0-{len(units) - 1}"
    for cpu, place in units:
        core, cluster = cores[place]
        folder = f"sys/devices/system/cpu/cpu{cpu}"
        files["proc/cpuinfo"] += f"processor : {cpu}\nvendor_id : AuthenticAMD\ncpu family : 25\n\n"
        files[f"{folder}/topology/core_id"] = place
        files[f"{folder}/topology/core_cpus"] = mask([core])[2:]
        files[f"{folder}/topology/package_cpus"] = mask([each for each, _ in cores])[2:]
        files[f"{folder}/cpufreq/cpuinfo_max_freq"] = cluster.infos["FrequencyMaxMHz"] * 1000
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{text}\n")
    return {"HWLOC_FSROOT": root, "HWLOC_COMPONENTS": "linux,stop"}
