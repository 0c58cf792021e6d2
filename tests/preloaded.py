"""What `forked.py` imports once, before it forks. Nothing here may start a thread or read the home."""

import gc
import importlib
import inspect
import pkgutil

gc.disable()

import eqdash  # noqa: E402

LIBRARIES = [
    "httpcore2",
    "PIL.Image",
    "plotly.io",
    "pyarrow.parquet",
    "scipy.special",
    "starlette.applications",
    "streamlit.web.bootstrap",
    "streamlit.web.cli",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
]
# These make components or pages as they are imported, or are programs of their own.
LEFT_OUT = ("eqdash.ui", "eqdash.__main__", "eqdash.endpoints.local_server")

for name in [*LIBRARIES, *(module.name for module in pkgutil.walk_packages(eqdash.__path__, "eqdash."))]:
    if not name.startswith(LEFT_OUT):
        importlib.import_module(name)

# Streamlit looks at the stack once, and the first such look resolves the path of every module.
inspect.getmodule(inspect.currentframe().f_code)
gc.freeze()
gc.enable()
