"""Reads the few forms of launch XML that this package uses, and starts the same nodes."""

import re
import secrets
from pathlib import Path
from xml.etree import ElementTree

import yaml
from harness import ROOT


def substituted(text, arguments):
    """As in launch, what a substitution gives is never read again."""
    functions = {
        "var": lambda name, *default: arguments.get(name, *default) if default else arguments[name],
        "anon": lambda name: arguments.setdefault(" anon", f"{name}_{secrets.token_hex(4)}"),
        "env": lambda name, default: default,
        "find-pkg-share": lambda package: str(ROOT),
        "dirname": lambda: str(ROOT / "launch"),
    }
    calls = [[""]]
    for token in re.split(r"(\$\(|\)| )", text):
        if token == "$(":
            calls.append([""])
        elif token == " " and len(calls) > 1:
            calls[-1].append("")
        elif token == ")" and len(calls) > 1:
            name, *words = calls.pop()
            calls[-1][-1] += functions[name](*words)
        else:
            calls[-1][-1] += token
    return calls[0][0]


def nodes_of(parent, arguments, folder):
    """The executable and the command line of each node. Parameter files are written to `folder`."""

    def get(element, name, default=""):
        return substituted(element.get(name, default), arguments)

    def parameter_file(param):
        if param.get("from") and not param.get("allow_substs"):
            return get(param, "from")
        if param.get("from"):
            text = substituted(Path(get(param, "from")).read_text(), arguments)
        else:
            value = get(param, "value")
            values = {get(param, "name"): value if param.get("type") else yaml.safe_load(value)}
            text = yaml.dump({"/**": {"ros__parameters": values}})
        path = folder / f"{secrets.token_hex(4)}.yaml"
        path.write_text(text)
        return str(path)

    for element in parent:
        if get(element, "if", "true") != "true":
            continue
        if element.tag == "arg":
            assert element.get("description")
            arguments.setdefault(element.get("name"), get(element, "default"))
        elif element.tag == "let":
            arguments[get(element, "name")] = get(element, "value")
        elif element.tag == "set_parameter":
            arguments[" parameters"] = ["-p", f"{get(element, 'name')}:={get(element, 'value')}"]
        elif element.tag == "group":
            yield from nodes_of(element, dict(arguments), folder)
        elif element.tag == "include":
            arguments |= {each.get("name"): get(each, "value") for each in element}
            if (file := get(element, "file")).endswith(".xml"):
                yield from nodes_of(ElementTree.parse(file).getroot(), arguments, folder)
        elif element.tag != "set_env":
            assert element.tag == "node"
            words = re.split(r" (?![^(]*\))", element.get("args", ""))
            command = [substituted(word, arguments) for word in words if word]
            command += ["--ros-args", *arguments.get(" parameters", [])]
            command += ["-r", f"__node:={get(element, 'name', get(element, 'exec'))}"]
            for each in element:
                if each.tag == "remap":
                    command += ["-r", f"{get(each, 'from')}:={get(each, 'to')}"]
                else:
                    command += ["--params-file", parameter_file(each)]
            yield get(element, "exec"), command


def commands_of(name, folder, **arguments):
    """The command line of each executable of a launch file."""
    root = ElementTree.parse(ROOT / "launch" / name).getroot()
    return dict(nodes_of(root, {key: str(value) for key, value in arguments.items()}, folder))


def launch(stage, name, **arguments):
    """Starts the nodes, and returns them as `nodes_of` gives them."""
    nodes = list(commands_of(name, stage.folder, **arguments).items())
    for executable, ros_arguments in nodes:
        stage.start(executable, *ros_arguments)
    return nodes
