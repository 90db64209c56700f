"""The child process in which untrusted files are decoded.

Decoders are C and Rust code that a crafted file can stall, crash or take over. Read `parent.py`
first: it starts the child and exchanges messages with it. `child.py` is the child's program, which
holds the limits on time and memory. `confinement.py` has Linux keep the child away from files,
sockets and other processes.
"""
