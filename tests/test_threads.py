import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kinelex as kx
from kinelex._util.threads import in_threads, one_blas_thread, one_thread, spare_threads
from kinelex.codebooks.nearest import nearest_centres
from kinelex.core.errors import keeping_notes, note


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    in_threads(int, [0])  # loads the libraries
    with threadpool_limits(2):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        yield


def test_the_limit_is_lifted_by_the_last_to_leave_in_whatever_order():
    first = one_blas_thread()
    second = one_blas_thread()
    assert (first.__enter__(), second.__enter__()) == (2, 2)
    first.__exit__(None, None, None)
    assert blas_threads() == {1}
    second.__exit__(None, None, None)
    assert blas_threads() == {2}


def test_any_thread_can_set_the_limit():
    in_threads(int, [0])
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(one_blas_thread()(blas_threads)).result() == {1}
    assert blas_threads() == {2}


def test_answers_keep_their_order_and_a_limit_of_one_thread_is_kept():
    assert in_threads(str, range(50)) == [str(number) for number in range(50)]
    with threadpool_limits(1):
        assert set(in_threads(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


@pytest.mark.parametrize("kind", [kx.DAMClassifier, kx.StatsCalculusClassifier])
def test_the_papers_models_do_not_depend_on_the_number_of_threads(kind, clips, new_clips):
    def probabilities():
        return kind().fit(clips.recordings, clips.labels).predict_proba(new_clips.recordings)

    with threadpool_limits(1):
        alone = probabilities()
    np.testing.assert_array_equal(probabilities(), alone)


def test_a_search_that_threads_share_finds_every_nearest_centre():
    random = np.random.default_rng(0)
    centres = random.standard_normal((2000, 16), np.float32)
    chosen = random.integers(2000, size=9001)
    np.testing.assert_array_equal(nearest_centres(centres[chosen], centres), chosen)


@pytest.mark.parametrize("bad", [0, 1, 49])
def test_an_error_in_any_thread_reaches_the_caller(bad):
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda number: 1 / (number - bad), range(50))
    assert blas_threads() == {2}


def test_work_that_is_shared_among_processes_uses_no_further_threads():
    with threadpool_limits(2):
        with one_thread():
            assert set(in_threads(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}
        with one_blas_thread() as allowed:
            assert allowed == 2


def test_an_errand_that_no_thread_has_time_for_is_run_by_whoever_asks():
    started = threading.Event()
    released = threading.Event()
    with spare_threads() as spare:
        blocking = spare.start(lambda: (started.set(), released.wait(60), threading.get_ident())[-1])
        started.wait(60)
        assert spare.map(lambda _: threading.get_ident(), range(3)) == [threading.get_ident()] * 3
        released.set()
        assert blocking.answer() != threading.get_ident()


@pytest.mark.parametrize("threads", [1, 2])
def test_errands_hand_on_their_items_errors_and_notes(threads):
    with threadpool_limits(threads), spare_threads() as spare:
        assert list(spare.ahead(iter(range(50)), 7)) == list(range(50))
        with pytest.raises(ZeroDivisionError):
            list(spare.ahead((1 / (number - 20) for number in range(50)), 7))
        with pytest.warns(kx.KinelexWarning), keeping_notes() as notes:
            spare.start(note, "Look.").answer()
        assert notes == ["Look."]


def test_the_default_detector_does_not_depend_on_the_number_of_threads(clips, monkeypatch):
    monkeypatch.setattr("kinelex.models.recognizer.estimator.LARGEST_KERNEL", len(clips) - 1)  # as for a large set

    def weights():
        model = kx.Detector().fit(clips.recordings, clips.labels).model_
        return [*model.network, model.recognizer.readout, model.form.courses.usual]

    with threadpool_limits(1):
        alone = weights()
    np.testing.assert_equal(weights(), alone)
