kind: DCGMExporter
spec:
  counters: DCGM_FI_DEV_XID_ERRORS, gauge, My own help
  faults: {enabled: true, fatalXIDs: [79], ignoreCauses: [GPUMissing]}
