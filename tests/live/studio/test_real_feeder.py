"""`kinelex feed` into the studio, with MediaPipe itself."""

import subprocess
import sys

import httpx
import numpy as np
import pytest

import kinelex as kx


@pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
def test_a_take_goes_on_when_the_feeder_reconnects(real_tracker, samples, folder, open_studio, client):
    video = samples / "video" / "balancing.mp4"
    (tracked,) = kx.read(video)
    port = open_studio().port
    view = client(port, "/view")
    feed = [sys.executable, "-m", "kinelex", "feed", video, "--to", f"ws://127.0.0.1:{port}"]

    def command(name, **values):
        return httpx.post(f"http://127.0.0.1:{port}/api/{name}", json=values, trust_env=False, timeout=120)

    with subprocess.Popen(feed) as first:
        while not view.until("view")[-1].get("people"):
            pass
        assert command("record", label="balance", countdown=0, seconds=600).is_success
    assert first.returncode == subprocess.run(feed).returncode == 0
    assert command("stop").is_success
    while not view.until("state")[-1].get("takes"):
        pass

    (take,) = kx.read(folder.path("takes/take-001.csv"))
    assert len(tracked) < len(take) <= 2 * len(tracked) and np.diff(take.times).min() > 0
    twice = np.concatenate([tracked.positions] * 2)[-len(take) :]
    np.testing.assert_allclose(take.positions, twice * [1, -1, -1] + [0, 1920, 0], atol=0.02)
