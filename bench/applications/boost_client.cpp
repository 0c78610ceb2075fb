/* Runs common algorithms of Boost.Compute, and writes each result to a file result-NAME. */
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <cstdio>
#include <fstream>
#include <random>

namespace compute = boost::compute;

namespace
{

constexpr int item_count = 1 << 20;
constexpr int calls_of_each = 5;

/* `algorithm` writes to the output that it is given, and returns the end of what it wrote. */
template <typename Algorithm> void run(const std::string &name, Algorithm algorithm)
{
    compute::vector<int> output(item_count);
    auto end = output.begin();
    for (int i = 0; i < calls_of_each; i++)
        end = algorithm(output.begin());
    std::vector<int> result(static_cast<size_t>(end - output.begin()));
    compute::copy(output.begin(), end, result.begin());
    std::ofstream("result-" + name)
        .write(reinterpret_cast<const char *>(result.data()),
               static_cast<std::streamsize>(result.size() * sizeof(int)));
}

void run_all()
{
    using compute::lambda::_1;
    using iterator = compute::vector<int>::iterator;
    std::mt19937 random(5);
    std::vector<int> host(item_count);
    for (int &item : host)
        item = static_cast<int>(random() % 1000);
    compute::vector<int> input(host);
    const iterator first = input.begin(), last = input.end();

    run("transform",
        [&](const iterator &out) { return compute::transform(first, last, out, _1 * 3 + 1); });
    run("reduce", [&](const iterator &out) {
        compute::reduce(first, last, out);
        return out + 1;
    });
    run("max_element", [&](const iterator &out) {
        return compute::copy_n(compute::max_element(first, last), 1, out);
    });
    run("scan", [&](const iterator &out) { return compute::inclusive_scan(first, last, out); });
    run("copy_if",
        [&](const iterator &out) { return compute::copy_if(first, last, out, _1 < 500); });
    run("unique", [&](const iterator &out) { return compute::unique_copy(first, last, out); });
    run("sort", [&](const iterator &out) {
        const iterator end = compute::copy(first, last, out);
        compute::sort(out, end);
        return end;
    });
}

} // namespace

int main()
{
    try {
        run_all();
    } catch (const std::exception &error) {
        std::puts(error.what());
        return 1;
    }
}
