"""A client for the dask scheduler at an address."""

from typing import Any

from ancplug.errors import InputError

WAIT_SECONDS = 10


def connect(address: str) -> Any:
    import asyncio

    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs dask: pip install 'ancplug[dask]'.") from None

    async def reach() -> None:
        settings = distributed.Security().get_connection_args("client")
        channel = await distributed.comm.connect(address, timeout=WAIT_SECONDS, **settings)
        await channel.close()

    try:
        # A Client that fails to start hangs at exit and prints a traceback, so try the line first.
        asyncio.run(reach())
        return distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a dask scheduler at {address}: {error}") from None
