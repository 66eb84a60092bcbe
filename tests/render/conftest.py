import pytest

from pipeline.render import render
from tests.render.browser import DESKTOP, PROGRAMS, Page, launch


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    with launch(request.param) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Open a map's page, which may then raise no error and ask for no other file."""
    page = Page(browser)

    def show(m, size=DESKTOP, address="", **options):
        render(m, tmp_path / "map.html", **options)
        page.open(tmp_path / "map.html", size, address)
        return page

    yield show
    assert not page.faults()
