-- Keeps a local speech server running, and speaks through it.
-- This one is Kokoro-FastAPI, checked out in your home folder: run its start-cpu.sh once, to install it and its model.
-- Any server with OpenAI's speech API will do.

local PORT = "8880"

bridge.helpers.keep({
  name = "speech",
  dir = "~/Kokoro-FastAPI",
  args = { "uv", "run", "--no-sync", "uvicorn", "api.src.main:app", "--host", "127.0.0.1", "--port", PORT },
  env = { USE_GPU = "false", MODEL_DIR = "src/models", VOICES_DIR = "src/voices/v1_0", PYTHONPATH = "api" },
})

bridge.settings.speaker = { url = "http://127.0.0.1:" .. PORT .. "/v1", model = "kokoro", voice = "af_heart" }
