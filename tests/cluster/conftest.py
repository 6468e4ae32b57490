import pytest

from tests.plugins.installing import declare_packages


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two worker processes on loopback, which have the packages under plugins/."""
    distributed = pytest.importorskip("distributed")
    with pytest.MonkeyPatch.context() as monkeypatch:
        declare_packages(monkeypatch, tmp_path_factory.mktemp("site"))
        with (
            distributed.LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                host="127.0.0.1",
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                worker_dashboard_address="127.0.0.1:0",
                local_directory=tmp_path_factory.mktemp("dask"),
            ) as cluster,
            distributed.Client(cluster, set_as_default=False) as client,
        ):
            yield client
