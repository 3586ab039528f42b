import ipaddress

from konkyo._run.work_folder import Work


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_local_ray_gives_the_same_results_and_stays_on_loopback(konkyo, ray_environment, model, sheet, monkeypatch):
    import psutil  # Ray brings its own copy.
    import ray

    here, there = sheet.with_name("here.jsonl"), sheet.with_name("there.jsonl")
    konkyo("grade", model, sheet, "-o", here)
    add, others = Work.add, set(psutil.Process().children(recursive=True))
    started, services, hosts = set(), set(), set()

    def add_and_look(self, number, shard):
        add(self, number, shard)
        if number == 10:
            services.update(ray._private.worker._global_node.all_processes)
            started.update(set(psutil.Process().children(recursive=True)) - others)
            for link in psutil.net_connections():
                if link.pid in {process.pid for process in started}:
                    hosts.update(end.ip for end in (link.laddr, link.raddr) if end)

    monkeypatch.setattr(Work, "add", add_and_look)
    assert konkyo("grade", model, sheet, "-o", there, "--ray", "local")[0] == 0
    assert there.read_bytes() == here.read_bytes()
    assert {"gcs_server", "raylet"} <= services <= {"gcs_server", "raylet", "log_monitor", "reaper"}
    assert hosts
    assert all(map(is_loopback, hosts)), hosts
    _, alive = psutil.wait_procs(started, timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
