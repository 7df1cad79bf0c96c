"""Reads the few forms of launch XML that this package uses, and starts the same nodes."""

import re
import secrets
from xml.etree import ElementTree

import yaml
from harness import ROOT


def substituted(text, arguments):
    def replacement(match):
        name, *words = match[1].split(" ")
        return {
            "var": lambda: arguments[words[0]],
            "anon": lambda: arguments.setdefault(" anon", f"{words[0]}_{secrets.token_hex(4)}"),
            "equals": lambda: str(words[0] == words[1]).lower(),
            "find-pkg-share": lambda: str(ROOT),
            "dirname": lambda: str(ROOT / "launch"),
        }[name]()

    while "$(" in text:
        text = re.sub(r"\$\(([^()]*)\)", replacement, text)
    return text


def nodes_of(path, arguments):
    """The executable and the ROS arguments of each node that a launch file starts."""

    def get(element, name, default=""):
        return substituted(element.get(name, default), arguments)

    for element in ElementTree.parse(path).getroot():
        if get(element, "if", "true") != "true" or get(element, "unless", "false") != "false":
            continue
        if element.tag == "arg":
            assert element.get("description")
            arguments.setdefault(element.get("name"), get(element, "default"))
        elif element.tag == "include":
            arguments |= {each.get("name"): get(each, "value") for each in element}
            yield from nodes_of(get(element, "file"), arguments)
        else:
            assert (element.tag, element.get("pkg")) == ("node", "map_clustering_ros")
            ros_arguments = [
                *get(element, "args").split()[1:],
                "-r",
                f"__node:={get(element, 'name')}",
            ]
            for each in element:
                if each.tag == "remap":
                    ros_arguments += ["-r", f"{get(each, 'from')}:={get(each, 'to')}"]
                elif each.get("from"):
                    ros_arguments += ["--params-file", get(each, "from")]
                else:
                    value = yaml.safe_load(get(each, "value") or "''")
                    ros_arguments += [
                        "-p",
                        f"{get(each, 'name')}:={value!r}",
                    ]
            yield get(element, "exec"), ros_arguments


def launch(stage, name, **arguments):
    """Starts the nodes, and returns them as `nodes_of` gives them."""
    nodes = list(
        nodes_of(ROOT / "launch" / name, {key: str(value) for key, value in arguments.items()})
    )
    for executable, ros_arguments in nodes:
        stage.start(executable, *ros_arguments)
    return nodes
