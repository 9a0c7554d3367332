from pathlib import Path

from lakegauge_policies.pack import serve

serve(waivers=Path(__file__).with_name("waivers.yaml"))
