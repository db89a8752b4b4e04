# Worker processes on this machine.
name: joblib
