// One process, so that the tests share a browser.
import "./scene_test.mjs";
import "./world_test.mjs";
import "./framing_test.mjs";
import "./match_test.mjs";
import "./recording_test.mjs";
import "./access_test.mjs";
