"""What Nestwise refuses to go past. docs/limits.md lists these for users."""

DESIGN_FILE_BYTES = 20_000_000
ENTITIES = 2_000
RELATIONSHIPS = 6_000
OPERATIONS = 10_000
FIELDS_PER_LEVEL = 2_000
FIELD_NESTING = 24
OPERATION_NESTING = 8
JSON_NESTING = 100
NAME_LENGTH = 200
TEXT_LENGTH = 20_000
PATTERN_LENGTH = 2_000
LARGEST_FIGURE = 10**15
IMPORT_UPLOAD_BYTES = 100_000_000
IMPORT_FILES = 500
IMPORT_PIECE_CHARACTERS = 64_000_000  # one SQL statement, one document or one schema
IMPORT_FIELDS = 100_000
DIAGRAM_SECONDS = 60
REQUESTS_PER_MINUTE = 6_000  # from one person, or one address when signed out, to one process
POSTS_PER_MINUTE = 60  # comments, reviews and invitations from one person
NOTE_LENGTH = 100
SAMPLES = 10_000_000  # documents per collection
SAMPLE_RECORDS = 1_000_000_000  # in all, once relationships have had their say
SAMPLE_DOCUMENT_BYTES = 20_000_000
PATTERN_SECONDS = 0.25  # to match one sample against a field's pattern
SAMPLES_IN_BROWSER = 200_000  # top-level documents in one download
