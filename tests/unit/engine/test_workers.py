from auditor.engine.workers import plan


def test_large_files_go_first_and_alone_and_small_neighbours_stay_together():
    sizes = {f"small{number}": 100 for number in range(10)} | {"large": 90_000, "larger": 200_000}
    tasks, processes = plan(sizes, jobs=8)
    assert tasks == [["larger"], ["large"], [f"small{number}" for number in range(8)], ["small8", "small9"]]
    assert processes == 2


def test_a_few_small_files_are_worth_no_worker():
    assert plan({"a": 0, "b": 500}, jobs=8) == ([["a", "b"]], 0)
