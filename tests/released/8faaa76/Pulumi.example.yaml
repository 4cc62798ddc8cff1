# Copy this to Pulumi.STACK.yaml. docs/deploy.md describes every setting.
config:
  gcp:project: acme-inspect
  gcp:region: europe-west1
  adk-inspect:configFile: example.toml
  adk-inspect:domain: inspect.example.com
  adk-inspect:alertEmails:
    - security@example.com
  adk-inspect:auditRetentionDays: 400
  adk-inspect:lockAuditBucket: false # true cannot be undone
  adk-inspect:bucketProjects:
    acme-artifacts: acme-agents
    acme-prompts: acme-agents
  adk-inspect:recorders:
    - serviceAccount:billing-agent@acme-agents.iam.gserviceaccount.com
  adk-inspect:subnetwork: inspect-egress

  # These only hold a place. `pulumi config set --secret NAME` writes the real ones.
  adk-inspect:key:
    secure: placeholder
  adk-inspect:ticketsSecret:
    secure: placeholder
  adk-inspect:databasePassword:
    secure: placeholder
  adk-inspect:pagerdutyKey:
    secure: placeholder
