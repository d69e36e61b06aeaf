import shutil
from pathlib import Path

import pytest

from mlrun_cli.engine.compute import Compute
from mlrun_cli.workflows.train import compare, train

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def make_run(tmp_path):
    def make(dataset, model=None, **sections):
        config = {"name": "trial", "dataset": dataset, **sections}
        workflow, config = (train, config | {"model": model}) if model else (compare, config)
        return workflow(config, runs_dir=tmp_path / "runs", compute=Compute(jobs=1))

    return make


@pytest.fixture
def iris(project, tmp_path):
    """A copy of the table, which a test may change."""
    path = shutil.copy(project / "datasets" / "iris.csv", tmp_path)
    return {"path": str(path), "target": "species", "features": ["petal_length", "petal_width"]}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module")
def open_report(browser):
    """Open a file offline at a phone's width, and check what must hold of every report."""
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def visit(path):
        problems.clear()
        requests.clear()
        address = Path(path).resolve().as_uri()
        page.goto(address)
        inked_shares = page.evaluate("""() => [...document.images].map(image => {
            const pen = new OffscreenCanvas(120, 90).getContext("2d");
            pen.drawImage(image, 0, 0, 120, 90);
            const { data } = pen.getImageData(0, 0, 120, 90);
            return data.filter((value, at) => at % 4 == 0 && data[at + 3] && value < 235).length
                / (120 * 90);
        })""")
        assert inked_shares
        assert min(inked_shares) > 0.01
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert problems == []
        assert [url for url in requests if not url.startswith("data:")] == [address]
        return page

    return visit
