---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length

---Calls web services.
---@class bridge.http
bridge.http = {}

---A table used by `bridge.http.request`.
---@class bridge.http.RequestOptions
---@field url string # An http or https address.
---@field method? string # The method; by default GET, or POST when there is a body.
---@field headers? table<string, string> # Headers to send.
---@field query? table<string, string|number|boolean> # Values to escape and add to the address.
---@field body? string # The bytes to send.
---@field json? any # Plain data to send as JSON, instead of body.
---@field timeout? bridge.Duration # The time limit for the whole exchange; by default 30 seconds.

---A table used by `bridge.http.request`.
---@class bridge.http.RequestResult
---@field status integer # The status, such as 200.
---@field ok boolean # Whether the status is from 200 to 299.
---@field headers table<string, string> # The headers, by lower-case name. Repeated ones are joined with commas.
---@field body string # The bytes of the body.

---Sends a request and reads the response.
---
---The response's body may hold 16 MiB. Up to ten redirects are followed, and HTTPS_PROXY is obeyed.
---@param options bridge.http.RequestOptions # The request.
---@return bridge.http.RequestResult? result The response, whatever its status. The code is "invalid", "timeout", "too_large" or "network".
---@return string? message Why it failed.
---@return string? code A stable name for the failure.
function bridge.http.request(options) end
