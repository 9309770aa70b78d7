"""Find the command that another command starts: through `npx`, `ssh`, `docker exec` and the like."""

from __future__ import annotations

import re
import shlex

from call import Call

# A runner's own words, its options that take a value, and how many operands precede the command.
RUNNERS = {
    "npx": ("-p --package", 0),
    "pnpx": ("", 0),
    "bunx": ("-p --package", 0),
    "bun x": ("", 0),
    "npm exec": ("-p --package -w --workspace", 0),
    "pnpm exec": ("", 0),
    "pnpm dlx": ("", 0),
    "yarn dlx": ("", 0),
    "yarn exec": ("", 0),
    "uvx": ("--from --with -p --python", 0),
    "uv run": ("--with -p --python --env-file --project --directory --group --extra --package", 0),
    "pipx run": ("--spec", 0),
    "poetry run": ("", 0),
    "pipenv run": ("", 0),
    "pdm run": ("", 0),
    "conda run": ("-n --name -p --prefix", 0),
    "bundle exec": ("", 0),
    "direnv exec": ("", 1),
    "railway run": ("-s --service -e --environment", 0),
    "flock": ("-w --timeout -E", 1),
    "sshpass": ("-p -f", 0),
    "microk8s": ("", 0),
    "k3s": ("", 0),
}
# Runners whose command follows `--`.
DASH_RUNNERS = {"op", "doppler", "infisical", "aws-vault", "chamber", "dotenv", "dotenvx", "mise", "runuser"}
REMOTE_DASH_RUNNERS = {"kubectl", "lxc", "incus", "multipass", "gcloud", "vagrant", "pct", "wsl"}
CONTAINER_VALUES = """
    -e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net
    --entrypoint --platform -l --label -h --hostname -m --memory --cpus --restart --add-host --link
    --cap-add --device --gpus --pull --volumes-from --index --pid --ipc --tmpfs --security-opt
"""
REMOTE_RUNNERS = {
    "docker exec": (CONTAINER_VALUES, 1),
    "docker container exec": (CONTAINER_VALUES, 1),
    "docker compose exec": (CONTAINER_VALUES, 1),
    "docker compose run": (CONTAINER_VALUES, 1),
    "docker run": (CONTAINER_VALUES, 1),
    "kubectl exec": ("-n --namespace -c --container", 1),
    "kubectl rsh": ("-n --namespace -c --container", 1),
    "chroot": ("", 1),
    "nsenter": ("-t --target", 0),
}
# Remote runners that join their operands into a shell line, as ssh does.
SSH_VALUES = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
REMOTE_SHELLS = {
    "ssh": (SSH_VALUES, 1),
    "mosh": ("--ssh -p", 1),
    "tsh ssh": (SSH_VALUES, 1),
    "tailscale ssh": ("", 1),
    "pssh": ("-h -H -l -p -t", 0),
    "pdsh": ("-w -l", 0),
    "heroku run": ("-a --app -r --remote -s --size", 0),
    "adb shell": ("", 0),
}
# Options whose value is a shell line for another machine.
REMOTE_OPTIONS = {
    "gcloud": ("--command",),
    "fly": ("-C", "--command"),
    "vagrant": ("-c", "--command"),
    "aws": ("--command",),
    "az": ("--scripts", "--command", "--exec-command"),
    "doctl": ("--ssh-command",),
    "ansible": ("-a", "--args"),
}
# Options that may stand between a runner's own words, as in `docker compose -f FILE exec`.
GLOBAL_VALUES = "-f --file -p --project-name --profile --env-file -H --host --context -n --namespace"
TOOL_IMAGES = {"terraform", "aws-cli", "kubectl", "helm", "mc", "rclone", "restic", "flyway", "curl"}
# Scripts that an interpreter starts and that the tool tables know.
KNOWN_SCRIPTS = {"manage.py", "artisan", "console", "rails", "rake", "jenkins-cli.jar"}
# What `yarn` and `pnpm` commonly run without `exec`.
PACKAGE_PROGRAMS = {
    *("prisma", "sequelize", "typeorm", "knex", "drizzle-kit", "rimraf"),
    *("wrangler", "vercel", "netlify", "supabase", "firebase", "cdk", "sst", "serverless"),
}


def local_command(call: Call) -> list[str]:
    """Return the words of what this call starts on this machine."""
    if call.program in DASH_RUNNERS:
        return _after_dashes(call)
    if re.fullmatch(r"python[\d.]*|php|ruby|java", call.program):
        words = call.after_options()
        is_module = call.args[:1] == ["-m"]
        if is_module or Call(words).program in KNOWN_SCRIPTS:
            return words
    if call.program in ("yarn", "pnpm", "bun") and Call(call.args).program in PACKAGE_PROGRAMS:
        return call.args
    return _wrapped(call, RUNNERS)


def remote_lines(call: Call) -> list[str]:
    """Return the shell lines that this call runs on another machine or in a container."""
    lines = call.values(*REMOTE_OPTIONS.get(call.program, ()))
    if call.program in REMOTE_DASH_RUNNERS and "--" in call.args:
        words = _after_dashes(call)
        if len(words) == 1:
            lines.append(words[0])
        else:
            lines.append(shlex.join(words))
    else:
        lines.append(shlex.join(_wrapped(call, REMOTE_RUNNERS)))
    shell_line = " ".join(_wrapped(call, REMOTE_SHELLS))
    if call.program == "ssh" and not shell_line:
        shell_line = "sh"  # The remote shell reads stdin.
    lines.append(shell_line)
    if call.program == "docker" and call.args[:1] == ["run"]:
        # An image such as hashicorp/terraform is named after the program that it starts.
        words = Call(call.args).after_options(CONTAINER_VALUES)
        image = Call(words).program.partition(":")[0]
        if image in TOOL_IMAGES:
            lines.append(shlex.join([image, *words[1:]]))
    return [line for line in lines if line]


def _after_dashes(call: Call) -> list[str]:
    if "--" not in call.args:
        return []
    return call.args[call.args.index("--") + 1 :]


def _wrapped(call: Call, runners: dict[str, tuple[str, int]]) -> list[str]:
    """Return the command that follows the runner's own words, options and operands."""
    name = call.program
    while name not in runners:
        if not any(runner.startswith(name + " ") for runner in runners):
            return []
        call = Call(call.after_options(GLOBAL_VALUES))
        name += " " + call.program
    valued, own_operands = runners[name]
    words = call.after_options(valued)
    for _ in range(own_operands):
        words = Call(words).after_options(valued)
    return words
