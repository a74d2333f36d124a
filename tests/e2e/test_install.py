"""pgtrace as an installed system tool: package, make install, manual pages, completion, sudo."""

import contextlib
import os
import pwd
import re
import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

import rig
from rig.system import check_output

PEER_AUTHENTICATION = "local all postgres trust\nlocal all all peer\n"


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def help_section(title, *command):
    return check_output([*command, "--help"]).split(f"\n{title}:\n")[1].split("\n\n")[0]


def subcommands(binary):
    return re.findall(r"^  (\w+)", help_section("Subcommands", binary), re.MULTILINE)


def long_options(binary, subcommand):
    options = help_section("Options", binary, subcommand)
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", options, re.MULTILINE)


@pytest.fixture(scope="module")
def from_package():
    """The /usr of a private root. It has this machine's package list, so dpkg checks Depends."""
    with rig.public_folder() as root:
        package = check_output([rig.CHECKOUT / "tools/package", root]).strip()
        database = root / "var/lib/dpkg"
        for name in ("info", "updates"):
            (database / name).mkdir(parents=True)
        shutil.copy("/var/lib/dpkg/status", database)
        shutil.copy("/var/lib/dpkg/info/format", database / "info")
        # Container images configure dpkg to leave out manual pages.
        options = [f"--root={root}", f"--log={root}/log", "--no-triggers", "--path-include=*"]
        check_output(["dpkg", *options, "--install", package])
        yield root / "usr"


@pytest.fixture(scope="module")
def from_clone():
    """The PREFIX of `make install` in a clone, which is gone by the time it is used."""
    if not (rig.CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    with rig.public_folder() as prefix:
        with rig.public_folder() as work:
            # Under sudo, the checkout belongs to another user.
            (work / "config").write_text("[safe]\ndirectory = *\n")
            git = ["env", f"GIT_CONFIG_GLOBAL={work}/config", "git"]
            check_output([*git, "clone", "--depth=1", rig.CHECKOUT.as_uri(), work / "clone"])
            make = ["make", "-C", work / "clone", f"-j{os.cpu_count()}", "CFLAGS=-O0"]
            check_output([*make, "install", f"PREFIX={prefix}"], timeout=600)
        yield prefix


@contextlib.contextmanager
def sudoer(binary):
    """A new ordinary user who may run this one program under sudo."""
    name = f"pgtrace_{secrets.token_hex(4)}"
    rule = Path("/etc/sudoers.d", name)
    check_output(["useradd", "--no-create-home", "--no-log-init", name])
    try:
        rule.touch(mode=0o440)
        rule.write_text(f"{name} ALL=(root) NOPASSWD: {binary}\n")
        yield pwd.getpwnam(name)
    finally:
        rule.unlink(missing_ok=True)
        check_output(["userdel", "--force", name])


@pytest.mark.parametrize("installation", ["from_package", "from_clone"])
def test_ordinary_user_traces_under_sudo(installation, request, new_cluster, folder, pgtrace):
    binary = request.getfixturevalue(installation) / "bin/pgtrace"
    cluster = new_cluster(hba=PEER_AUTHENTICATION, settings={"work_mem": "7MB"})
    installed = rig.Pgtrace(folder, binary, pgtrace.inspect)
    pgbench = ["pgbench", "-h", str(cluster.folder), "-p", str(cluster.port), "-nS", "-T1"]

    with sudoer(binary) as user:
        cluster.sql(f"create role {user.pw_name} login superuser")
        login = rig.as_user(user.pw_name)
        trace = installed.run([*pgbench, "postgres"], prefix=[*login, "sudo", "-n"])
        unprivileged = installed.json("report", trace.recording, prefix=login)

    owner = trace.recording.stat()
    assert (owner.st_uid, owner.st_gid) == (user.pw_uid, user.pw_gid)
    assert trace.report["complete"]
    assert trace.us("server.cpu") > 0
    assert unprivileged == trace.report
    # pgtrace's own login passed peer authentication too.
    facts = [record["facts"] for record in trace.records("facts")]
    assert "7MB" in [each.get("setting.work_mem") for each in facts], trace.report["not_observed"]


def test_uninstall_removes_what_install_added(folder):
    stage = folder / "a stage"
    (stage / "opt/bin").mkdir(parents=True)
    (stage / "opt/bin/bystander").touch()
    make = ["make", "-C", rig.CHECKOUT, f"DESTDIR={stage}", "PREFIX=/opt"]

    check_output([*make, "install"])
    assert {
        "opt/bin/pgtrace",
        "opt/share/bash-completion/completions/pgtrace",
        "opt/share/doc/pgtrace/docs/install.md",
        "opt/share/man/man1/pgtrace-run.1",
        "opt/share/zsh/site-functions/_pgtrace",
    } < set(files_under(stage))
    check_output([*make, "uninstall"])
    assert files_under(stage) == ["opt/bin/bystander"]


def test_manual_pages_cover_every_option(from_package):
    binary = from_package / "bin/pgtrace"

    def page(name):
        man = ["man", "--warnings", "--no-hyphenation", "-M", from_package / "share/man", name]
        done = subprocess.run(man, capture_output=True, text=True, env={"PATH": os.defpath})
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    overview = page("pgtrace")
    assert {"run", "report", "compare"} <= set(subcommands(binary))
    for subcommand in subcommands(binary):
        assert f"pgtrace-{subcommand}(1)" in overview
        options = page(f"pgtrace-{subcommand}").split("\nOPTIONS\n")[1]
        listed = re.findall(r"^ {3,7}(?:-\w, )?(--[\w-]+)", options, re.MULTILINE)
        assert set(long_options(binary, subcommand)) <= set(listed)


def complete_in_bash(usr, words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _pgtrace; echo "${COMPREPLY[@]}" """
    completion = usr / "share/bash-completion/completions/pgtrace"
    return check_output(["bash", "-c", script, "bash", completion, "pgtrace", *words]).split()


def complete_in_zsh(usr, words):
    """compadd exists only while a terminal completes, so a function stands in for it."""
    script = """file=$1; shift; words=("$@"); CURRENT=$#; PREFIX=$words[-1]
        compadd() { shift; print -r -- ${(M)@:#$PREFIX*} }; source $file"""
    completion = usr / "share/zsh/vendor-completions/_pgtrace"
    return check_output(["zsh", "-fc", script, "zsh", completion, "pgtrace", *words]).split()


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh])
def test_completion(from_package, complete):
    binary = from_package / "bin/pgtrace"
    assert complete(from_package, ["rep"]) == ["report"]
    assert complete(from_package, ["report", "--format", "m"]) == ["markdown"]
    assert complete(from_package, ["run", "--repeat", ""]) == []
    for subcommand in subcommands(binary):
        assert complete(from_package, [subcommand, "--"]) == long_options(binary, subcommand)
