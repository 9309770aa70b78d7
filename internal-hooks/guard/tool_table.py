"""The words by which `verb_rules.py` reads a subcommand, and the kinds of tools."""

from __future__ import annotations


def _words(text: str) -> set[str]:
    return set(text.split())


# Verbs that destroy something in any program.
STRONG_VERBS = _words("""
    delete destroy purge drop wipe terminate truncate erase nuke teardown obliterate expunge
    deleteall dropall purgeall flushall deprovision decommission unpublish
""")
# Verbs that destroy or end something in a service, and are routine in other programs.
SERVICE_VERBS = STRONG_VERBS | _words("""
    rm remove del rmdir rb prune flush reset clear uninstall revoke deregister unregister forget expire
    yank evict rollback undeploy deactivate disable suspend untag cancel void refund kill abandon
""")
# Verbs that also count at the end of a compound (`snapshot-delete`), and after one of NOUNS_OR_VERBS.
REMOVAL_VERBS = _words("delete destroy purge drop remove rm del flush prune expire")
# Options that turn any subcommand into a deletion.
DELETING_OPTIONS = _words("""
    --delete --purge --destroy --wipe --drop --delete-all --purge-all --remove-all --delete-offsets
    --delete-config --delete-data --drop-database --drop-tables --truncate-tables
""")
# Words that may come before the verb in a compound, as in `batch-delete-image`.
VERB_PREFIXES = _words("batch bulk force admin hard soft permanently unsafe")
# After one of these, the words are names or data: `helm status delete-job` deletes nothing.
OTHER_VERBS = _words("""
    get list ls describe show view read cat head tail inspect status info search find help explain diff
    preview validate verify lint test render wait history create add new init install upgrade apply set
    put write update edit patch annotate generate gen g make exec start stop restart push pull fetch clone
    checkout cp copy download open login use select switch publish pub send invoke completion can save
    rename mv move scale top print enable attach merge close reopen review approve fork browse connect
    grep count docs doc man ask serve compile format fmt scan telemetry analytics autocomplete
    call extract mount mb mirror du size output ready refresh presign retrieve
""")
# Verbs in `velero backup delete-me`, but nouns in `velero backup delete NAME`.
NOUNS_OR_VERBS = _words("""
    backup restore tag label template deploy build run comment log logs plan export import link check
    query trigger upload sync watch ssh dump
""")
# Words from the two lists above that are always nouns in these tools.
NOUNS = {"aws": "logs deploy backup connect", "az": "search", "atlas": "search", "confluent": "connect"}

# What services hold. An unlisted tool that names one of these is taken for a service's client.
RESOURCES = _words("""
    account alert api apikey app application backup bucket campaign cert certificate channel cluster
    collection credential customer dashboard database dataset db deployment dns domain endpoint
    environment flag function incident index indexe indice instance invoice job key machine mailbox member
    monitor namespace node org organization payment pipeline policy policie project queue record registry
    release repository role runner schema secret server service site snapshot stack stream subscription
    table team tenant token topic tunnel user vault vm volume webhook worker workspace zone
""")
# So is one that is told not to ask for confirmation.
CONFIRMATIONS = _words("--force --yes -y --confirm --no-confirm --skip-confirmation --auto-approve")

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
    "sail": "docker compose",
    "pg_ctlcluster": "pg_ctl",
    "ncat": "nc",
    "netcat": "nc",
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
    skopeo crane regctl oras jf jfrog cloudsmith package_cloud harbor vsce ovsx hf huggingface-cli twine
    wandb mlflow dvc lakectl kaggle sendgrid mailgun postmark resend braintree paypal square paddle
    chargebee recurly typesense opensearch-cli escli ecctl elastic grafana-cli logcli promtool checkly
    datadog pagerduty launchdarkly growthbook posthog-cli contentful sanity appwrite nhost xata
    clever scalingo northflank porter qovery aptible caprover cpln zeabur terminus acli ddev lando
    concourse sem semaphore codefresh octo octopus appcenter jira slack gam m365 ipa samba-tool
    pdnsutil knotc rndc ngrok headscale keyctl step kcl kcctl emqx asadm yb-admin pd-ctl
""")
# How many words of a subcommand can hold its verb.
DEFAULT_DEPTH = 4
DEPTHS = {
    **dict.fromkeys(_words("rclone s3cmd gsutil bq"), 1),
    **dict.fromkeys(_words("aws kubectl helm terraform borg restic heroku"), 2),
    **dict.fromkeys(_words("gcloud az oci scw"), 7),
    "gh": 3,
}

# Tools whose verbs say nothing: their operands are scripts, packages or targets, or what they
# remove can be installed again. Only `tool_patterns.py` applies to them.
PROJECT_TOOLS = _words("""
    npm npx pnpm pnpx yarn bun bunx deno pip pip3 pipx uv uvx poetry pipenv pdm hatch conda cargo go gem
    bundle composer mvn gradle brew make just task cmake ninja bazel tox nox dotnet rustup nvm asdf mise
    python python3 node ruby perl php java ssh mosh tmux screen claude codex gemini superagent
    pytest jest vitest mocha rspec phpunit playwright cypress eslint prettier ruff mypy black tsc
    curl wget http https xh rsync scp tar zip unzip systemctl service journalctl apt apt-cache
    pyenv rbenv fnm volta sdk pixi rye flutter dart pod ng nx turbo lerna mix sbt cabal stack opam
    pre-commit jupyter xcrun xcodebuild jj direnv docker gpg ssh-keygen ffmpeg convert pandoc hyperfine
    xdotool
""")
