// Stands in for $BROWSER, with a user who approves at once: it follows the redirects to the callback.
await fetch(process.argv[2]);
