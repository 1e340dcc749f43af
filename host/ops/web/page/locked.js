"use strict";

// A reload comes without the key, which this browser has if it was here before.
const known = localStorage.getItem("key");
const tried = new URLSearchParams(location.search).get("key");
if (known && known !== tried) {
  location.replace("/?key=" + encodeURIComponent(known));
} else {
  localStorage.removeItem("key");
  history.replaceState(null, "", "/");
  document.getElementById("locked").hidden = false;
}
