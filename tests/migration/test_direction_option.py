import pytest

from cytobayes import migration
from cytobayes.cli import main


@pytest.fixture
def fit(tmp_path, capsys):
    """Fits a file of tracks with some options; gives the errors."""
    rows = "".join(f"{t},{k},{k - t},{t * k}\n" for t in range(4) for k in range(5))
    (tmp_path / "spots.csv").write_text("time_min,track,x_um,y_um\n" + rows)

    def call(*options):
        main(["migration", "fit", f"{tmp_path}/spots.csv", "--out", f"{tmp_path}/out", *options])
        return capsys.readouterr().err

    return call


def test_the_command_fits_along_the_direction_given(fit, monkeypatch):
    def report_direction(cells, **options):
        raise ValueError(cells["spots"].describe())

    monkeypatch.setattr(migration, "fit", report_direction)
    assert "along the direction (-1, 0)" in fit("--direction=-2,0")


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--direction left", "numbers such as 1,0"), ("--direction 1,0 --wound 3,4", "not both")],
)
def test_a_mistaken_direction_is_explained(fit, options, cause):
    assert cause in fit(*options.split())
