"use strict";

// A reload comes without the key, which this browser has if it was here before.
let known;
try { known = localStorage.getItem("key"); } catch { /* storage is blocked */ }
const tried = new URLSearchParams(location.search).get("key");
if (known && known !== tried) {
  location.replace("/?key=" + encodeURIComponent(known));
} else {
  if (known) localStorage.removeItem("key");
  history.replaceState(null, "", "/");
  document.getElementById("locked").hidden = false;
}
