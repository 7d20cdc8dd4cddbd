"""HolisticTraceAnalysis's nearest match to `stoker analyze`: hta_analysis.py FOLDER."""

import sys

from hta.trace_analysis import TraceAnalysis

if __name__ == "__main__":
    analysis = TraceAnalysis(trace_dir=sys.argv[1])
    print(analysis.get_temporal_breakdown(visualize=False))
    print(analysis.get_idle_time_breakdown(ranks=list(analysis.t.traces), visualize=False))
    print(analysis.get_gpu_kernel_breakdown(visualize=False))
