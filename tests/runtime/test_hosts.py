import ifaddr
import pytest

from gameod.runtime.hosts import lan_hosts


def adapter(name, host, prefix):
    return ifaddr.Adapter(name, name, [ifaddr.IP(host, prefix, name)])


@pytest.mark.parametrize(
    "real", ["Intel(R) Wi-Fi 6 AX201 160MHz", "Realtek PCIe GbE Family Controller", "wlp3s0", "en0"]
)
def test_an_invite_names_the_local_network_before_any_vpn(monkeypatch, real):
    others = [
        adapter("TAP-Windows Adapter V9", "10.8.0.6", 24),
        adapter("WireGuard Tunnel", "10.9.0.2", 24),
        adapter("NordLynx Tunnel", "10.5.0.2", 16),
        adapter("Famatech Radmin VPN Ethernet Adapter", "26.1.2.3", 8),
        adapter("LogMeIn Hamachi Virtual Ethernet Adapter", "25.1.2.3", 8),
        adapter("Hyper-V Virtual Ethernet Adapter", "172.20.0.1", 20),
        adapter("Head office", "10.20.0.7", 32),
        adapter("mesh", "100.101.1.2", 10),
        adapter("ztabcdef", "10.147.17.3", 24),
        adapter("docker0", "172.17.0.1", 16),
    ]
    unusable = [adapter("lo", "127.0.0.1", 8), adapter("Bluetooth Device", "169.254.1.1", 16)]
    adapters = [*unusable, *others, adapter(real, "192.168.1.20", 24)]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    first, *rest = lan_hosts()
    assert first == "192.168.1.20"
    assert set(rest) == {other.ips[0].ip for other in others}


def test_a_cloud_machines_single_address_comes_before_its_containers_bridge(monkeypatch):
    adapters = [adapter("docker0", "172.17.0.1", 16), adapter("ens4", "10.128.0.2", 32)]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    assert lan_hosts() == ["10.128.0.2", "172.17.0.1"]
