"""What runs inside a method's interpreter.

That may be R, or any Python from 3.8 with NumPy and SciPy, so nothing here imports affinet.
"""
