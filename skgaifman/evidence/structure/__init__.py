"""The kernels behind `StructureEvidence`. They share one walk and one buffer for each query."""
