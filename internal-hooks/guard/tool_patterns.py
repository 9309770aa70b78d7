"""The uses of a tool that its verb does not give away. `tool_rules.py` applies them.

A key lists programs, and its value lists patterns, separated by `;`:

    "docker": "volume rm|prune; compose down -v|--volumes"

A pattern's words must start the subcommand, and its options may stand anywhere. `|` separates
alternatives, `*` is a wildcard, and `ALWAYS` matches any use. Write the words in lower case.
"""

from __future__ import annotations

ALWAYS = ""

# Uses that change nothing, or nothing that matters. These are checked first.
HARMLESS = {
    "rclone restic borg borgmatic zfs zpool gsutil kopia s3cmd": "-n",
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
    "gcloud": "components|config",
    "az": "extension remove; cache|config *; account clear",
    "gh": "extension|alias|config *; workflow run",
    "heroku": "plugins:*",
    "dbt": "clean",
    "swift": "package",
    "flux": "suspend",
    "minikube": "addons|cache|image",
    "vagrant": "suspend|plugin",
    "dvc": "remove",
    "aws": "help; * help; * * help; configure; sqs delete-message",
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
        "launchctl": "bootout|remove|unload",
        "supervisorctl": "shutdown; stop all",
        "killall pkill": "-u|--user; sshd|systemd|init|launchd|dockerd|postgres|mysqld|mongod",
        "swapoff": "-a|--all",
        "umount": "-a|--all|-f|--force",
        "docker": "kill; container kill; compose kill; swarm leave; service scale *=0",
        "kubectl": "drain|cordon; adm drain; scale --replicas=0; taint * * *:noexecute",
        "aws": """
            ec2 stop-instances; rds stop-db-*; cloudtrail stop-logging; ecs update-service --desired-count=0;
            autoscaling * --desired-capacity=0; cloudfront create-invalidation --paths=/[*]
        """,
        "gcloud": "compute instances stop",
        "az": "vm|vmss|aks stop|deallocate",
        "heroku": "maintenance:on; ps:stop|ps:kill|pg:killall; ps:scale *=0",
        "fly": "scale count 0; machine|machines kill",
        "nomad": "stop; job stop; node drain; system gc",
        "consul": "leave|force-leave; snapshot restore",
        "vault": "operator seal|step-down|rekey; operator raft snapshot restore",
        "mysqladmin": "shutdown|kill",
        "pg_ctl": "kill; stop -m=immediate",
        "rabbitmqctl": "stop|stop_app|shutdown|close_all_connections",
        "nodetool": "drain|assassinate|removenode|stopdaemon|disablebinary|disablegossip",
        "jenkins-cli": "shutdown|safe-shutdown",
        "pm2": "kill",
        "modal": "app stop",
        "gh glab ldcli unleash flagsmith statsig": "* archive",
        "nginx": "-s=stop|-s=quit",
        "apachectl apache2ctl caddy": "stop",
        "doctl": "compute droplet-action power-off|shutdown|rebuild",
        "hcloud openstack": "server poweroff|shutdown|rebuild",
    },
    "can cut off the network or lock users out": {
        "iptables ip6tables": "-F|--flush|-X|--delete-chain; -P input|output drop",
        "nft": "flush",
        "ufw": "disable|reset",
        "pfctl": "-d|-F",
        "ip": "link|addr|address|route del|delete|flush; link set * down; link set dev * down",
        "ifconfig": "* down",
        "usermod": "-L|--lock",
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
        "npm pnpm yarn": """
            unpublish|deprecate; owner|dist-tag|team|org rm|remove|destroy; token|access revoke
        """,
        "cargo gem": "yank; owner -r|--remove",
        "mix": "hex.retire; hex.publish --revert",
        "pod": "trunk delete|deprecate",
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
        "tar": "--remove-files|--recursive-unlink",
        "wsl": "--unregister",
        "gpg gpg2": "--delete-secret-key*|--delete-secret-and-public-key*",
        "hg": "purge|strip; revert --all|-a; update|up -C|--clean",
        "svn": "revert -R|--recursive",
        "bfg git-filter-repo": ALWAYS,
    },
    "deletes containers, images or their data": {
        "docker": """
            system|volume|image|container|network|builder|buildx|pod prune; system reset;
            volume|network|stack|service|secret|config|node|pod|machine|context|buildx rm|remove;
            machine reset;
            rm|rmi -f|--force|-v|--volumes|-a|--all; container|image rm|remove -f|--force|-v|--volumes;
            stack down; compose down -v|--volumes|--rmi; compose rm -f|--force|-v
        """,
        "buildah": "rm|rmi -a|--all",
        "crictl": "rmi|rmp",
        "skaffold devspace garden": "cleanup",
        "registry": "garbage-collect",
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
        "cli53": "rrdelete|rrpurge; import --replace",
        "octodns-sync": "--doit",
        "deck": "gateway reset",
    },
    "deletes stored data": {
        "aws": "s3 sync --delete",
        "gsutil": "rsync -d",
        "gcloud": "storage rsync --delete-unmatched-destination-objects; sql backups restore",
        "az azcopy": "--delete-destination",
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
        "stripe": "refunds create; * detach",
        "twilio": "*phone-numbers:release",
        "doveadm": "expunge",
        "dvc": "gc",
        "duplicity": "cleanup",
        "exim": "-Mrm",
    },
    "deletes or resets a database": {
        "dropdb dropuser pg_dropcluster pg_resetwal memflush": ALWAYS,
        "pg_restore": "-c|--clean",
        "mongorestore mongoimport": "--drop",
        "bq": "load|query --replace",
        "supabase": "stop --no-backup; migration down",
        "prisma": "migrate reset; db push --force-reset|--accept-data-loss",
        "drizzle-kit": "push --force",
        "rails": f"""
            {DATABASE_TASKS}; db:schema:load|db:migrate:reset|db:migrate:down|db:rollback|db:seed:replant
        """,
        "django-admin": "flush|reset_db|reset_schema; migrate * zero",
        "artisan": """
            migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe|queue:clear|queue:flush
        """,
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
