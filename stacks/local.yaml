# The spec of the local stack. The ids are those of the sandbox's example tenancy.
oci:
  tenancy: ocid1.tenancy.oc1..aaaaaaaaexampletenancy00000000000000000000000000000000000001
  compartment: ocid1.compartment.oc1..aaaaaaaaexamplelakehousecompartment000000000000000000000001
  subnet: ocid1.subnet.oc1.eu-milan-1.aaaaaaaaexamplesubnet000000000000000000000000000000000000001
  catalog: ocid1.datacatalog.oc1.eu-milan-1.amaaaaaaexamplecatalog00000000000000000000000000000000000001

pipelines:
  load_dwh:
    workspace: ocid1.disworkspace.oc1.eu-milan-1.amaaaaaaexampleworkspace000000000000000000000000000000000001
    task: c94e2d17-5a08-4b63-8f71-6a5b4c3d2e1f

warehouses:
  adw: {kind: adw, wallet: ../.sandbox/Wallet_lake.zip, user: GAUGE}

datasets:
  curated:
    catalog: ADW/ADWUSER01
    after: {pipeline: load_dwh}
  flights:
    catalog: ADW/ADWUSER01/FLIGHTS
    after: {pipeline: load_dwh}
    fresh_within: 26h
    monitor: monitors/flights.yaml

alerts: {email: [data-team@example.com]}
