#include "value/json.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace polypool {
namespace {

std::string round_trip(const std::string& json) {
  try {
    return msgpack_to_json(json_to_msgpack(json, "arg"), "arg");
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Json, KeepsOrderIntegersFloatsAndText) {
  for (const char* json : {R"({"z":1,"a":[1.0,-0.0,0.1,null,true],"":{}})", "18446744073709551615",
                           "-9223372036854775808", R"("é\u0000😀")"}) {
    EXPECT_EQ(round_trip(json), json);
  }
}

TEST(Json, SaysWhereAnIntegerIsTooLarge) {
  EXPECT_TRUE(round_trip(R"({"a": [0, 18446744073709551616]})").starts_with("arg.a[1]: "));
}

TEST(Json, TakesFiveHundredLevelsAndNoMore) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(round_trip(nested(500)), nested(500));
  for (const size_t depth : {501, 5'000'000})
    EXPECT_NE(round_trip(nested(depth)).find("500 levels"), std::string::npos);
}

}  // namespace
}  // namespace polypool
