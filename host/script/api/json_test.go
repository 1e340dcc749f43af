package api

import "testing"

func TestJSONModule(t *testing.T) {
	checkLua(t, nil, [][2]string{
		{`{ b = "<&>", a = { 1, 2.5, -1001234567890 } }`, `{"a":[1,2.5,-1001234567890],"b":"<&>"}`},
		{`json.encode({ 1 }, { pretty = true })`, `"[\n  1\n]"`},
		{`json.decode('{"list": [], "map": {}, "gone": null, "gap": [1, null, false]}')`, `{"gap":[1,null,false],"list":[],"map":{}}`},
		{`json.decode("null")`, `null`},
		{`json.decode("[12345678901234567890, 1e400]")`, `["12345678901234567890","1e400"]`},
		{`json.decode("")`, `failed: invalid`},
		{`json.decode("{} {}")`, `failed: invalid`},
		{`json.decode(("["):rep(101) .. ("]"):rep(101))`, `failed: too_large`},
		{`json.encode(print)`, `raised: must be plain data`},
	})
	if _, err := jsonDecode(call{}, oneText{string(make([]byte, maxJSONBytes)) + " "}); err == nil || err.Error() != "the JSON is larger than 16 MiB" {
		t.Errorf("oversized JSON gave %v", err)
	}
}
