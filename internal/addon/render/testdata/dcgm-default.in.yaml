kind: DCGMExporter
