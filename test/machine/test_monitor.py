import csv
import json
import os
import pty
import re
import shutil
import socket
import subprocess
import time
import unittest
import urllib.error
import urllib.request

from support import HERE, ROOT, STANDIN, Case

SECOND_NAME = '=Stand-in "B", \\2'


def get(address, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{address}{path}", timeout=30) as answer:
        return answer.read().decode()


class Monitor(Case):
    def setUp(self):
        super().setUp()
        self.environment["LD_LIBRARY_PATH"] = str(STANDIN)

    def start(self, command):
        process = subprocess.Popen(command, env=self.environment, cwd=self.folder, text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def serve(self, address):
        process = self.start([self.program, "monitor", "--listen", address])
        return process, re.search(r"http://(.*)/metrics", process.stderr.readline())[1]

    def test_json_lines_have_each_card_and_the_total(self):
        lines = self.gpuopt("monitor", "--format", "json", "-n2", "-i0.01").stdout.splitlines()
        self.assertEqual(len(lines), 2)
        reading = json.loads(lines[1])
        self.assertRegex(reading["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")
        self.assertEqual(reading["gpus"][0], {
            "index": 0, "uuid": "GPU-00000000-0000-0000-0000-000000000000", "name": "Stand-in A",
            "gpu_busy_percent": 90, "memory_busy_percent": 45, "memory_used_percent": 25,
            "memory_total_mib": 8000, "memory_used_mib": 2000, "memory_free_mib": 5000,
            "power_w": 300.5, "sm_clock_mhz": 2000, "temperature_c": 70, "fan_percent": 55})
        self.assertNotIn("fan_percent", reading["gpus"][1])
        self.assertEqual(reading["total"], {
            "gpu_busy_percent": 50, "memory_busy_percent": 25, "memory_used_percent": 12.5,
            "memory_total_mib": 32000, "memory_used_mib": 4000, "memory_free_mib": 27000,
            "power_w": 350.75, "sm_clock_mhz": 1500, "temperature_c": 70, "fan_percent": 55})

    def test_a_lost_card_has_no_counters(self):
        ended = self.gpuopt("monitor", "--format=json", "-n1", STANDIN_LOST="0")
        reading = json.loads(ended.stdout)
        self.assertEqual(set(reading["gpus"][0]), {"index", "uuid", "name"})
        self.assertEqual(reading["total"]["power_w"], 50.25)
        self.assertNotIn("fan_percent", reading["total"])

    def test_csv_has_one_header_and_keeps_names_text(self):
        text = self.gpuopt("monitor", "--format", "csv", "-n2", "-i0.01").stdout
        rows = list(csv.DictReader(text.splitlines()))
        self.assertEqual([row["gpu"] for row in rows], ["0", "1", "total"] * 2)
        self.assertEqual(rows[1]["name"], "'" + SECOND_NAME)
        self.assertEqual((rows[1]["power_w"], rows[1]["fan_percent"]), ("50.25", ""))

    def test_the_table_is_redrawn_on_a_terminal_only(self):
        text = self.gpuopt("monitor", "-n2", "-i0.01").stdout
        self.assertNotIn("\033", text)
        self.assertEqual(text.splitlines()[3].split()[:10],
                         "1 10 5 8 24000 2000 50 1000 40 -".split())
        ours, theirs = pty.openpty()
        with os.fdopen(ours, "rb", 0) as screen, os.fdopen(theirs, "wb") as output:
            subprocess.run([self.program, "monitor", "-n2", "-i0.01"], env=self.environment,
                           stdout=output, check=True)
            shown = b""
            while shown.count(b"total") < 2:
                shown += screen.read(4096)
        self.assertEqual(shown.count(b"\033[5A"), 1)

    def test_the_endpoint_binds_loopback_and_ends_cleanly(self):
        process, address = self.serve(":0")
        self.assertRegex(address, r"^127\.0\.0\.1:\d+$")
        page = get(address, "/metrics")
        self.assertIn('DCGM_FI_DEV_FB_FREE{gpu="0",UUID="GPU-00000000-0000-0000-0000-000000000000",'
                      'pci_bus_id="00000000:18:00.0",device="nvidia4",modelName="Stand-in A",'
                      f'Hostname="{socket.gethostname()}",'
                      f'hostname="{socket.gethostname()}"}} 5000\n', page)
        self.assertEqual(page.count("DCGM_FI_DEV_FAN_SPEED{"), 1)
        self.assertRegex(page, r'DCGM_FI_DEV_FB_USED_PERCENT\{gpu="0".*\} 0\.2857')
        with self.assertRaises(urllib.error.HTTPError) as refusal:
            get(address, "/other")
        self.assertEqual(refusal.exception.code, 404)
        self.assert_refused(self.gpuopt("monitor", "--listen", address), "already in use")
        # A client that says nothing holds nobody else up.
        with socket.create_connection(("127.0.0.1", int(address.split(":")[1]))):
            self.assertEqual(get(address, "/metrics?x=1"), page)
        process.terminate()
        self.assertEqual((process.wait(30), process.stdout.read()), (0, ""))

    @unittest.skipUnless(shutil.which("prometheus"), "Prometheus is not installed")
    def test_prometheus_scrapes_it(self):
        _, address = self.serve("0")
        self.write("prometheus.yml", json.dumps({"scrape_configs": [{
            "job_name": "gpus", "scrape_interval": "200ms",
            "static_configs": [{"targets": [address]}]}]}))
        server = self.start(["prometheus", "--config.file=prometheus.yml",
                             "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"])
        listening = next(line for line in server.stderr if "Listening on" in line)
        api = re.search(r"address=(\S+)", listening)[1]
        series = []
        for _ in range(600):
            try:
                answer = get(api, "/api/v1/query?query=DCGM_FI_DEV_POWER_USAGE")
                series = json.loads(answer)["data"]["result"]
            except urllib.error.HTTPError:  # It is not ready yet.
                pass
            if series:
                break
            time.sleep(0.2)
        self.assertEqual({each["metric"]["modelName"]: each["value"][1] for each in series},
                         {"Stand-in A": "300.5", SECOND_NAME: "50.25"})

    def test_mistakes_are_named(self):
        for address in ["localhost", "127.0.0.1:65536", "::1:9400", "127.0.0.1:", "[]:1", "1x"]:
            self.assert_refused(self.gpuopt("monitor", "--listen", address), "is not an address")
        for interval in ["0", "nan", "1e9"]:
            self.assert_refused(self.gpuopt("monitor", "-i", interval), "--interval")
        self.assert_refused(self.gpuopt("monitor", "-n0"), "--count")
        self.assert_refused(self.gpuopt("monitor", STANDIN_CARDS="0"), "no GPU")
        self.assert_refused(self.gpuopt("monitor", STANDIN_NVML_INIT="18"), "Reboot")

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_systemd_accepts_the_unit(self):
        unit = (ROOT / "cli/machine/monitor/gpuopt-monitor.service").read_text()
        file = self.write("gpuopt-monitor.service",
                          unit.replace("ExecStart=gpuopt", f"ExecStart={self.program}"))
        verdict = subprocess.run(["systemd-analyze", "verify", file], cwd=HERE, text=True,
                                 capture_output=True)
        self.assertEqual(verdict.returncode, 0, verdict.stderr)
        self.assertNotIn(file.name, verdict.stderr)
