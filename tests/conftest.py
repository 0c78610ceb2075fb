import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402


def pytest_collection_modifyitems(config, items):
    """Keeps the tests that suit the build's sanitizer."""

    def suits(item):
        if "thread" in harness.SANITIZE:
            # ThreadSanitizer cannot see how Intel's runtime synchronises its own threads.
            return item.get_closest_marker("threads") and "[intel" not in item.name
        # gcc 12's allocator is not safe across fork: a child hangs if another thread held its lock.
        unsuited = item.get_closest_marker("uninstrumented") or "fork" in item.name
        return not (harness.SANITIZE and unsuited)

    config.hook.pytest_deselected(items=[item for item in items if not suits(item)])
    items[:] = filter(suits, items)
