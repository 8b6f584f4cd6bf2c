// Wine 8 fails a connection whose keep-alive is set while it connects, as `fetch` and npm do. The gateway does not.
if (process.env.WINEHOMEDIR) {
  require("node:net").Socket.prototype.setKeepAlive = function () {
    return this;
  };
}
