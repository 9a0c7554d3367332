import gc

import pytest

from tests.runtime.cache.world import running_world


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with running_world(tmp_path_factory.mktemp("world")) as world, pytest.MonkeyPatch.context() as patch:
        for name, value in world.aws.environment(keys=None).items():
            patch.setenv(name, value)
        gc.freeze()  # the stand-ins' libraries make each full collection take most of a second
        yield world
        gc.unfreeze()
