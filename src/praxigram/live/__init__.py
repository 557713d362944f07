"""The local web app. It needs the extra `live`."""
