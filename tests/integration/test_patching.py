"""A patch is reported as a patch, and not as an import of what it replaces."""

FILES = {
    "ARCHITECTURE.md": """
        ## Entrypoints

        ```yaml
        - {name: web, type: http, handler: 'shop/web.py:app', test_via: a client, scope: [shop]}
        - {name: cli, type: cli, handler: 'shop/_cli.py:main', test_via: call main, scope: [shop]}
        ```
        """,
    "shop/__init__.py": "",
    "shop/web.py": "app = object()\n",
    "shop/_cli.py": "from shop.jobs import plan\n\ndef _tidy(): ...\n\ndef main(argv): ...\n",
    "shop/_rates.py": "def rate(): ...\n",
    "shop/jobs.py": "class Job: ...\n\ndef plan(): ...\n",
}
TEST = "tests/e2e/test_plan.py"


def blocking(project, *lines):
    body = "".join(f"    {line}\n" for line in lines)
    test = f"import shop._cli as cli\n\ndef test_plan(monkeypatch):\n{body}    assert cli.main([]) == 0\n"
    found = project.write(FILES | {TEST: test}).findings()
    return [(rule, line) for rule, severity, _, line in found if severity == "blocking"]


def test_a_name_that_is_only_patched_in_the_handlers_module_is_not_imported(project):
    patches = ['monkeypatch.setattr(cli, "plan", lambda: 1)', 'monkeypatch.setattr("shop._cli.plan", lambda: 2)']
    assert blocking(project, *patches, "cli.plan = lambda: 3") == []
    mocks = [each for each in project.check()["findings"] if each["rule"] == "internal-mock"]
    assert mocks
    assert all("behind `cli`" in each["message"] for each in mocks)


def test_calls_and_private_names_still_block(project):
    lines = ["cli.plan()", 'monkeypatch.setattr(cli, "_tidy", print)', 'monkeypatch.setattr("shop._rates.rate", print)']
    assert blocking(project, *lines) == [("internal-import", 1), ("private-access", 5), ("private-access", 6)]


def test_an_annotation_of_a_replacement_is_a_use_as_a_type(project):
    test = """
        import shop._cli as cli
        from shop.jobs import Job
        from pytest import MonkeyPatch

        def arrange(monkeypatch: MonkeyPatch):
            def plan(job: Job):
                return 1

            monkeypatch.setattr(cli, "plan", plan)

        def test_plan(monkeypatch):
            arrange(monkeypatch)
            assert cli.main([]) == 0
        """
    assert ("internal-import", "advisory", TEST, 2) in project.write(FILES | {TEST: test}).findings()
