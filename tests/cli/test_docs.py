"""Runs the commands that the README and the manual show, and follows their links.

Each page runs in its own folder, which has copies of the shipped studies. In a code block:

- a call of `leeway`, alone or fed by `echo`, is run unless it has a placeholder such as `STUDY`;
- any line after the prompt `$ ` is run, and must print the lines below it in that order, where
  `...` stands for any text;
- the comment `# exit 1` gives the exit code, which is otherwise 0.

A block after a paragraph that ends in "as `NAME`:" is saved as that file. One after the comment
`<!-- not run: REASON -->` is left alone.
"""

import os
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from harness import LEEWAY, ROOT, CliTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
INDEX = ROOT / "docs" / "README.md"
SHIPPED = ["examples", "lattices", "models", "results/baseline"]
BLOCK = re.compile(r"^(.*)\n\n?(?:```.*\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n\n?)+))", re.MULTILINE)
PROGRAM = re.compile(r"(echo .*\| )?(build/)?leeway ")
PLACEHOLDER = re.compile(r" \[?[A-Z]{3,}\b| \[-")
# These take long, or wait for a user.
NOT_CHEAP = re.compile(r"robot-large|mpirun|mpiexec|^leeway new --game(?!.*--from)")
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)")
PATH = re.compile(r"(?<![\w/.])(?:bench|lattices|models|scripts|src|tests)/[\w/.-]*\w")


@dataclass
class Command:
    line: str
    output: list[str] = field(default_factory=list)


def commands_in(block):
    commands, prompted = [], False
    for line in block.replace("\\\n", "").splitlines():
        if line.startswith("$ "):
            commands.append(Command(line[2:]))
            prompted = True
        elif prompted:
            commands[-1].output.append(line)
        elif PROGRAM.match(line) and not PLACEHOLDER.search(re.sub("'.*'|#.*", "", line)):
            commands.append(Command(line))
    return [command for command in commands if not NOT_CHEAP.search(command.line)]


def squeezed(text):
    return [" ".join(line.split()) for line in text if line.strip()]


class Docs(CliTest):
    def run_command(self, command, folder):
        path = f"{Path(LEEWAY).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.line.replace("build/leeway ", "leeway ")],
            cwd=folder,
            env={**os.environ, "PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        story = f"\n$ {command.line}\n{done.stdout}"
        code = re.search(r"# exit (\d+)", command.line)
        self.assertEqual(done.returncode, int(code[1]) if code else 0, story)
        printed = iter(squeezed(done.stdout.splitlines()))
        for shown in squeezed(command.output):
            pattern = ".*".join(map(re.escape, shown.split("...")))
            found = shown == "..." or any(re.fullmatch(pattern, line) for line in printed)
            self.assertTrue(found, f"it does not print: {shown}{story}")

    def run_page(self, page):
        place = page.relative_to(ROOT).with_suffix("")
        folder, count = self.dir / place, 0
        for name in SHIPPED:
            shutil.copytree(ROOT / name, folder / name)
        for before, fenced, indented in BLOCK.findall(page.read_text(encoding="utf-8")):
            block = textwrap.dedent(fenced or indented)
            if saved := re.search(r" as `([\w./-]+)`:$", before):
                self.write(f"{place}/{saved[1]}", block)
            elif not before.startswith("<!-- not run"):
                for command in commands_in(block):
                    self.run_command(command, folder)
                    count += 1
        return count

    def test_every_page(self):
        for page in PAGES:
            with self.subTest(str(page.relative_to(ROOT))):
                count = self.run_page(page)
                if page.stem in ("commands", "nightly", "tutorial"):
                    self.assertGreater(count, 1)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class References(CliTest):
    def test_links_and_paths_lead_somewhere(self):
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            text = page.read_text(encoding="utf-8")
            for path, anchor in LINK.findall(text):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
            for path in PATH.findall(text):
                with self.subTest(page=page.name, path=path):
                    self.assertTrue((ROOT / path).exists())

    def test_the_index_lists_every_page(self):
        links = LINK.findall(INDEX.read_text(encoding="utf-8"))
        listed = {INDEX.parent / path for path, _ in links}
        self.assertEqual(set(PAGES[1:]) - listed, {INDEX})

    def test_the_manual_has_every_command_and_option(self):
        manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
        commands = re.findall(r"^  ([a-z]+)  ", self.leeway("--help").stdout, re.MULTILINE)
        self.assertIn("sweep", commands)
        for command in commands:
            self.assertTrue(f"leeway {command} " in manual, command)
            usage = self.leeway(command, "--help").stdout
            for option in re.findall(r"^  (-[\w-]+)", usage, re.MULTILINE):
                self.assertTrue(option == "-h" or re.search(f"[` ]{option}[` ]", manual), option)
