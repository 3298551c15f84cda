from glob import glob
from xml.etree import ElementTree

from setuptools import find_packages, setup

EXTRAS = {
    "viewer": ["viser>=1.1,<1.2", "trimesh>=4", "pycollada"],  # viewer/page.js reaches into viser's page
    "simulation": ["mujoco>=3.3.7"],
    "sources": ["aiohttp>=3.8", "cryptography>=3.4", "python-osc>=1.9"],
    "policy": ["redis>=4.1", "onnxruntime"],
    "plots": ["matplotlib"],
    "bags": ["rosbags>=0.11"],
}
# launch_pytest does not load under newer versions of pytest.
TEST = ["pytest>=7,<8.4", "pytest-timeout", "hypothesis"]
LINT = ["ruff", "mypy", "import-linter", "types-PyYAML", "types-tqdm"]

setup(
    name="ik_node",
    version=ElementTree.parse("package.xml").findtext("version"),
    description="Whole-body inverse kinematics from VR trackers and link targets, for any URDF",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["ik_node", "ik_node.*"]),
    package_data={
        "ik_node": ["py.typed"],
        "ik_node.operator.estimation": ["weights.npz"],
        "ik_node.devices.webxr": ["*.html", "*.js"],
        "ik_node.viewer": ["*.js"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ik_node"]),
        ("share/ik_node", ["package.xml"]),
        *((f"share/ik_node/{folder}", glob(f"{folder}/*.*")) for folder in ("config", "hook", "launch", "urdf")),
    ],
    # For pip only. A system's older scipy works with its own numpy, but not with numpy 2.
    install_requires=[
        "beautifulsoup4>=4.10",
        "daqp>=0.11",
        "numpy",
        "pillow",
        "pin>=4; sys_platform != 'win32'",
        "pyyaml",
        "scipy>=1.13",
        "threadpoolctl",
        "tqdm",
        "xacro",
    ],
    extras_require={
        **EXTRAS,
        "steamvr": ["openvr>=2", "python-osc>=1.9"],
        "lerobot": ["lerobot[dataset]>=0.4"],  # before 0.6 it has no such extra, which pip only warns of
        "all": [package for packages in EXTRAS.values() for package in packages],
        "test": TEST,
        "dev": [*TEST, *LINT, "pytest-xdist", "playwright", "mcap-ros2-support", "onnx"],
    },
    entry_points={
        "console_scripts": [
            "ik-node = ik_node.cli.main:main",
            "ik_node = ik_node.ros.solver_node:main",
            "ik_node_simulator = ik_node.ros.simulator_node:main",
            "ik_node_bridge = ik_node.ros.bridge_node:main",
            "ik_node_unitree = ik_node.ros.unitree.node:main",
            "ik_node_player = ik_node.ros.player_node:main",
        ]
    },
)
