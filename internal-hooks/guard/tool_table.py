"""What the guard knows about command-line tools. `tool_rules.py` applies it.

Most destructive commands need no entry, because their verb gives them away. The pattern tables
hold the rest. A key lists programs, and its value lists patterns, separated by `;`:

    "docker": "volume rm|prune; compose down -v|--volumes"

A pattern's words must start the subcommand, and its options may stand anywhere. `|` separates
alternatives, `*` is a wildcard, and `ALWAYS` matches any use. Write the words in lower case.
"""

from __future__ import annotations


def _words(text: str) -> set[str]:
    return set(text.split())


ALWAYS = ""

# Verbs that destroy something in any program.
STRONG_VERBS = _words("delete destroy purge drop wipe terminate truncate erase nuke teardown obliterate")
# Verbs that destroy something in one of the SERVICE_TOOLS.
SERVICE_VERBS = STRONG_VERBS | _words("""
    rm remove del rmdir rb prune flush reset clear uninstall revoke deregister decommission forget
    expire expunge unpublish yank evict deprovision unregister rollback dropall
""")
# Options that turn any subcommand of a service tool into a deletion.
DELETING_OPTIONS = ("--delete", "--purge", "--destroy", "--wipe", "--drop", "--delete-offsets")
# Words that may come before the verb in a compound, as in `batch-delete-image`.
VERB_PREFIXES = _words("batch bulk force admin hard soft")
# After one of these, the words are names or data: `kubectl logs delete-job` deletes nothing.
OTHER_VERBS = _words("""
    get list ls describe show view read cat head tail inspect status info search find query logs log
    help explain diff plan preview validate verify check lint test template render watch wait history
    create add new init install upgrade apply set put write update edit patch label annotate generate
    make build run exec ssh start restart deploy push pull fetch clone checkout cp copy sync upload
    download open login use select switch comment publish pub send invoke trigger completion can
    import export save backup restore rename mv move tag scale top print dump enable link attach
""")
# Words in OTHER_VERBS that these tools use as nouns, as in `gcloud run services delete`.
NOUNS = {
    "aws": "logs deploy backup",
    "gcloud": "run deploy",
    "az": "search backup log plan template tag restore link export import",
    "gh glab tea": "run label deploy tag comment",
    "velero": "backup restore",
    "doctl linode-cli scw hcloud openstack oci ibmcloud": "backup tag ssh",
    "pscale turso neonctl atlas railway heroku fly netlify": "backup deploy ssh",
    "sentry-cli datadog-ci": "deploy",
    "nomad consul": "watch query",
}

ALIASES = {
    "tofu": "terraform",
    "tf": "terraform",
    "terragrunt": "terraform",
    "podman": "docker",
    "nerdctl": "docker",
    "finch": "docker",
    "docker-compose": "docker compose",
    "podman-compose": "docker compose",
    "k": "kubectl",
    "oc": "kubectl",
    "kubecolor": "kubectl",
    "flyctl": "fly",
    "ntl": "netlify",
    "vc": "vercel",
    "aws-cli": "aws",
    "awslocal": "aws",
    "aws-cdk": "cdk",
    "firebase-tools": "firebase",
    "netlify-cli": "netlify",
    "sls": "serverless",
    "mcli": "mc",
    "bao": "vault",
    "rake": "rails",
    "manage": "django-admin",
    "django": "django-admin",
    "sequelize-cli": "sequelize",
    "mariadb-admin": "mysqladmin",
    "apt-get": "apt",
    "aptitude": "apt",
    "mamba": "conda",
    "micromamba": "conda",
    "gradlew": "gradle",
    "mvnw": "mvn",
}

# Tools that manage something outside the project, where a removal cannot be undone with git.
SERVICE_TOOLS = _words("""
    kubectl helm helmfile argocd argo flux istioctl linkerd kubeadm kops eksctl k3d kind minikube
    talosctl rancher kn tkn kapp skaffold tilt calicoctl cilium crictl ctr virtctl clusterctl vcluster
    terraform pulumi cdk cdktf sam serverless sst amplify copilot eb azd vagrant juju nomad consul
    boundary waypoint virsh vboxmanage multipass lxc incus qm pct govc limactl colima machinectl
    aws gcloud gsutil bq cbt az azcopy oci ibmcloud aliyun doctl linode-cli vultr-cli hcloud scw civo
    exo openstack ovhai yc cf databricks snow snowflake dbt airflow prefect temporal tctl
    gh glab tea heroku fly vercel netlify wrangler supabase railway render firebase stripe twilio
    shopify convex modal koyeb dokku kamal platform upsun eas auth0 okta kcadm sf sfdx hasura
    pscale neonctl neon turso atlas ccloud aiven avn upstash fauna cockroach influx etcdctl nodetool
    mysqladmin couchbase-cli curator_cli zkcli hdfs hadoop solr meilisearch
    kafka-topics kafka-consumer-groups kafka-configs kafka-acls kafkactl kaf rpk confluent nats
    rabbitmqctl rabbitmqadmin rabbitmq-queues pulsar-admin celery rq
    vault op doppler bw bws infisical pass gopass chamber akeyless lpass berglas
    restic borg borgmatic kopia rclone velero mc s3cmd s4cmd s5cmd b2 swift duplicity duplicacy
    pgbackrest wal-g barman tmutil timeshift snapper ceph rbd rados radosgw-admin gluster
    circleci buildkite bk travis drone woodpecker-cli jenkins-cli gitlab-runner spin harness
    cli53 flarectl cloudflared dnscontrol fastly akamai ns1 dnsimple tailscale certbot
    datadog-ci dog dogshell newrelic sentry-cli grafanactl grr amtool mimirtool pd splunk opsgenie
    ldcli flagsmith unleash flipt split statsig configcat algolia deck kong apigeecli
    skopeo crane regctl oras jf jfrog
""")
# How many words of a subcommand can hold its verb.
DEFAULT_DEPTH = 4
DEPTHS = {"aws": 2, "kubectl": 2, "helm": 2, "gh": 3, "gcloud": 7, "az": 7, "oci": 6, "docker": 3}

# Tools whose operands are scripts, packages or targets, and whose removals stay in the project.
PROJECT_TOOLS = _words("""
    npm npx pnpm pnpx yarn bun bunx deno pip pip3 pipx uv uvx poetry pipenv pdm hatch conda cargo go gem
    bundle composer mvn gradle brew make just task cmake ninja bazel tox nox dotnet rustup nvm asdf mise
    python python3 node ruby perl php java ssh mosh tmux screen claude codex gemini superagent
    pytest jest vitest mocha rspec phpunit playwright cypress eslint prettier ruff mypy black tsc
    curl wget http https xh rsync scp tar zip unzip systemctl service journalctl apt apt-cache
""")

# Uses that change nothing, or nothing that matters. These are checked first.
HARMLESS = {
    "rclone restic borg borgmatic zfs zpool gsutil kopia": "-n",
    "apt": "-s|--just-print|--no-act",
    "make": "-n",
    "dnf yum": "--assumeno",
    "ansible ansible-playbook": "-C|--check|--syntax-check|--list-*",
    "shutdown": "-c|-k",
    "systemctl": "--user",
    "helm": "repo|plugin remove|rm|uninstall",
    "kubectl": "krew|auth|plugin",
    "terraform": "plan",
    "pulumi": "plugin rm",
    "gcloud": "components remove",
    "az": "extension remove; cache|config *; account clear",
    "gh": "extension|alias|config *",
    "heroku": "plugins:*",
    "dbt": "clean",
    "ip": "route|neigh flush cache",
    "alembic": "--sql",
    "pg_restore": "-l|--list",
    "defaults xattr tmux ccache sccache": ALWAYS,
}

DATABASE_TASKS = (
    "db:drop*|db:reset*|db:purge*|db:wipe|db:truncate*|db:nuke|db:destroy|db-drop|db-reset|db-wipe"
    "|drop-db|reset-db|dropdb|resetdb|destroy"
)

# What each group of patterns does, in words that follow the command's name.
RISKY = {
    "stops or restarts the machine": {
        "shutdown reboot halt poweroff killall5 stop-computer restart-computer": ALWAYS,
        "systemctl": "reboot|poweroff|halt|kexec|rescue|emergency|isolate",
        "init telinit": "0|1|6",
    },
    "stops something that others may depend on": {
        "systemctl": "stop|disable|mask|kill",
        "service rc-service": "* stop",
        "launchctl": "bootout|remove",
        "supervisorctl": "shutdown; stop all",
        "killall pkill": "-u|--user; sshd|systemd|init|launchd|dockerd|postgres|mysqld|mongod",
        "swapoff": "-a|--all",
        "umount": "-a|--all|-f|--force",
        "docker": "kill; container kill; compose kill; swarm leave; service scale *=0",
        "kubectl": "drain|cordon; adm drain; scale --replicas=0; taint * * *:noexecute",
        "aws": "ec2 stop-instances; rds stop-db-*; cloudtrail stop-logging; kms disable-key",
        "gcloud": "compute instances stop; services disable; kms keys versions disable",
        "az": "vm|vmss|aks stop|deallocate",
        "heroku": "maintenance:on; ps:stop|ps:kill|pg:killall; ps:scale *=0",
        "fly": "scale count 0; machine|machines kill",
        "nomad": "stop; job stop; node drain; system gc",
        "consul": "leave|force-leave",
        "vault": "operator seal|step-down|rekey",
        "mysqladmin": "shutdown|kill",
        "pg_ctl": "kill; stop -m=immediate",
        "rabbitmqctl": "stop|stop_app|shutdown|close_all_connections",
        "nodetool": "drain|assassinate|removenode|stopdaemon|disablebinary|disablegossip",
        "gh": "workflow disable; repo archive",
        "glab": "repo archive",
    },
    "can cut off the network or lock users out": {
        "iptables ip6tables": "-F|--flush|-X|--delete-chain; -P input|output drop",
        "nft": "flush",
        "ufw": "disable|reset",
        "pfctl": "-d|-F",
        "ip": "link|addr|address|route del|delete|flush; link set * down; link set dev * down",
        "ifconfig": "* down",
        "userdel groupdel deluser delgroup ifdown": ALWAYS,
        "passwd": "-d|--delete|-l|--lock",
        "setenforce": "0|permissive",
    },
    "removes software from the system": {
        "apt": "remove|purge|autoremove|autopurge",
        "dnf yum microdnf zypper": "remove|erase|rm|autoremove; group remove; history undo|rollback",
        "apk": "del",
        "pacman yay paru": "-R|--remove",
        "dpkg": "-r|-P|--remove|--purge",
        "rpm": "-e|--erase",
        "snap flatpak port choco winget": "remove|uninstall",
        "brew": "uninstall|remove|rm --force|-f|--zap|--ignore-dependencies",
        "nix-collect-garbage": "-d|--delete-old",
    },
    "withdraws a published package": {
        "npm pnpm yarn": "unpublish|deprecate; owner|dist-tag rm|remove",
        "cargo gem": "yank",
        "dotnet": "nuget delete",
    },
    "can destroy what a disk holds": {
        "lvremove vgremove pvremove lvreduce vgreduce pvcreate blkdiscard diskpart": ALWAYS,
        "format-volume clear-disk remove-partition": ALWAYS,
        "lvm": "lvremove|vgremove|pvremove|lvreduce|vgreduce",
        "lvresize": "-L=-*|--size=-*|-l=-*",
        "lvconvert": "--merge",
        "zfs": "rollback; receive|recv -F",
        "zpool": "labelclear|remove|detach; create -f",
        "btrfs": "sub*|su del*; device remove; check --repair; rescue zero-log",
        "mdadm": "--zero-superblock|--stop|-S|--create|-C|--fail|--remove",
        "cryptsetup": "luksformat|lukserase|lukskillslot|luksremovekey",
        "dmsetup": "remove|remove_all|wipe_table",
        "nvme": "format|sanitize",
        "hdparm": "--security-erase*|--trim-sector-ranges",
        "badblocks": "-w",
        "xfs_repair": "-L",
        "format": "?:",
    },
    "deletes files for good": {
        "crontab": "-r",
        "journalctl": "--vacuum-*",
        "remove-item ri": "-Recurse|-recurse",
        "rd rmdir del erase": "/s; /q /s; /f /s; /f /q /s",
        "robocopy": "* * /mir|/purge",
        "tar": "--remove-files",
        "wsl": "--unregister",
        "gpg gpg2": "--delete-secret-key*|--delete-secret-and-public-key*",
        "hg": "purge|strip; revert --all|-a; update|up -C|--clean",
        "svn": "revert -R|--recursive",
        "bfg git-filter-repo": ALWAYS,
    },
    "deletes containers, images or their data": {
        "docker": """
            system|volume|image|container|network|builder|buildx|pod prune; system reset;
            volume|network|stack|service|secret|config|node|pod|machine rm|remove; machine reset;
            rm|rmi -f|--force|-v|--volumes|-a|--all; container|image rm|remove -f|--force|-v|--volumes;
            stack down; compose down -v|--volumes|--rmi; compose rm -f|--force|-v
        """,
        "buildah": "rm|rmi -a|--all",
        "crictl": "rmi|rmp",
        "kubectl": "replace|apply --force; apply --prune",
        "helm": "un; upgrade --force|--reset-values",
        "argocd": "app sync --prune|--force|--replace",
        "tilt": "down",
        "virsh": "undefine",
        "vboxmanage": "unregistervm",
    },
    "can delete or replace infrastructure": {
        "terraform": """
            apply -destroy|--destroy|-auto-approve|--auto-approve|-replace*; taint|force-unlock;
            state push; run|run-all destroy
        """,
        "pulumi": "down|dn|cancel",
        "azd railway": "down",
        "aws-nuke cloud-nuke": ALWAYS,
        "ansible": "-a=*state=absent*|--args=*state=absent*",
        "aws": """
            * schedule-key-deletion|close-account|leave-organization|release-address;
            route53 change-resource-record-sets --change-batch=*DELETE*
        """,
        "az": "deployment * create --mode=Complete|--mode=complete",
        "dnscontrol": "push",
        "octodns-sync": "--doit",
        "deck": "gateway reset",
    },
    "deletes stored data": {
        "aws": "s3 sync --delete",
        "gsutil": "rsync -d",
        "gcloud": "storage rsync --delete-unmatched-destination-objects; sql backups restore",
        "az azcopy": "--delete-destination|--delete-destination=true",
        "rclone": "sync|move|moveto|deletefile|rmdirs|cleanup|dedupe",
        "mc": "mirror --remove",
        "s3cmd": "sync --delete-removed",
        "borg": "compact|recreate",
        "tarsnap": "-d|--nuke",
        "tmutil": "deletelocalsnapshots|thinlocalsnapshots",
        "hdfs hadoop": "dfs|fs -rm|-rmr|-expunge; namenode -format",
        "zkcli": "deleteall|rmr",
        "nodetool": "clearsnapshot|truncatehints",
        "etcdctl": "compact|compaction",
        "kafka-delete-records kafka-streams-application-reset ldapdelete": ALWAYS,
        "kafka-consumer-groups": "--reset-offsets --execute",
        "kafka-acls": "--remove",
        "kafka-storage": "format",
        "rpk": "topic trim|trim-prefix",
        "nats": "stream|str|s rmm",
        "rq": "empty",
        "postsuper": "-d",
        "splunk": "clean",
        "vault": "secrets|auth|audit disable",
        "heroku": "config:unset|pg:backups:restore|pg:copy",
        "fly supabase": "secrets unset",
        "netlify": "env:unset",
        "firebase": "hosting:disable",
        "stripe": "subscriptions cancel",
    },
    "deletes or resets a database": {
        "dropdb dropuser pg_dropcluster pg_resetwal": ALWAYS,
        "pg_restore": "-c|--clean",
        "mongorestore mongoimport": "--drop",
        "bq": "load|query --replace",
        "supabase": "stop --no-backup; migration down",
        "prisma": "migrate reset; db push --force-reset|--accept-data-loss",
        "drizzle-kit": "push --force",
        "rails": f"{DATABASE_TASKS}; db:schema:load|db:migrate:reset|db:migrate:down|db:rollback|db:seed:replant",
        "django-admin": "flush|reset_db|reset_schema; migrate * zero",
        "artisan": "migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe|queue:clear|queue:flush",
        "console": "doctrine:*:drop|d:d:d|doctrine:fixtures:load",
        "alembic": "downgrade",
        "flask": "db downgrade",
        "flyway": "clean|undo",
        "liquibase": "dropall|drop-all|rollback|rollback-count|rollbackcount",
        "sequelize": "db:drop|db:migrate:undo*|db:seed:undo:all",
        "typeorm": "schema:drop|migration:revert",
        "mikro-orm": "schema:drop|schema:fresh|migration:fresh",
        "knex": "migrate:rollback|migrate:down",
        "mix": "ecto.drop|ecto.reset|ecto.rollback",
        "diesel sqlx": "database|db reset|drop",
        "goose": "reset|down-to; * * reset|down-to",
        "migrate dbmate": "down|drop|rollback",
        "atlas": "schema clean",
        "dotnet": "ef database drop; ef database update 0",
        "wp": "db reset|clean; site empty",
        "drush": "sql-drop|sql:drop",
        "mvn gradle": "flyway:clean|flywayclean|liquibase:dropall",
        "make just task": DATABASE_TASKS,
        "npm pnpm yarn bun": f"{DATABASE_TASKS}; run {DATABASE_TASKS}",
    },
}
