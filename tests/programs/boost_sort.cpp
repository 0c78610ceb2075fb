// Lists the platforms through Boost.Compute, and sorts a vector on the default device.
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/system.hpp>

#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

namespace compute = boost::compute;

int main()
try {
    for (const compute::platform &platform : compute::system::platforms())
        std::cout << "platform: " << platform.name() << '\n';

    std::vector<int> numbers(100003);
    std::mt19937 random(1);
    for (int &number : numbers)
        number = static_cast<int>(random());

    compute::command_queue queue = compute::system::default_queue();
    compute::vector<int> on_device(numbers.begin(), numbers.end(), queue);
    compute::sort(on_device.begin(), on_device.end(), queue);
    std::vector<int> sorted(numbers.size());
    compute::copy(on_device.begin(), on_device.end(), sorted.begin(), queue);

    std::sort(numbers.begin(), numbers.end());
    std::cout << (sorted == numbers ? "right" : "wrong") << '\n';
    return sorted != numbers;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
