# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""make install and make uninstall, in a fresh clone."""

import pytest

import manual
import scenario

pytestmark = pytest.mark.timeout(2400)

LINK_A_PROGRAM = """
    gcc -o ~/program -x c - -lweft -libverbs <<END
        #include <infiniband/weftdv.h>
        int (*volatile call)(struct ibv_qp *, unsigned int) = weftdv_set_traffic_class;
        int main(void) { return !call; }\nEND
    ~/program
"""


@pytest.fixture(scope="module")
def server():
    with scenario.new_server() as server:
        scenario.clone(server)
        server.offline(manual.INSTALL_CHECKOUT + LINK_A_PROGRAM)
        assert server.offline("git status --short; find . ! -user admin") == ""
        scenario.first_boot(server)
        assert "CN=weft" in scenario.enrol(server, manual.ENROL_OWN_KEY)
        server.shut_down()
        server.boot()
        yield server


def test_everything_returns_after_a_reboot(server):
    scenario.check_everything_is_back(server)
    scenario.check_provider(server, "/usr/local")


def test_shutdown_another_kernel_and_uninstall(server):
    first_release = server.release
    scenario.shut_down_under_io(server)
    scenario.boot_the_other_kernel(server)
    scenario.check_everything_is_back(server)
    scenario.disable(server)
    server.shut_down()
    server.offline(manual.UNINSTALL)
    assert scenario.leftovers(server) == []

    server.release = first_release
    server.offline(manual.SIGN_BY_HAND)
    assert server.offline("/sbin/modinfo -k $(uname -r) -F signer weft") == "weft\n"
    server.offline(manual.UNINSTALL)
    assert scenario.leftovers(server) == []
