require "test_helper"

class NotesTest < ActionDispatch::IntegrationTest
  test "lists the notes, oldest first" do
    Note.create!(body: "Buy milk")

    get root_path

    assert_equal ["Welcome", "Buy milk"], response.parsed_body["notes"]
  end
end
