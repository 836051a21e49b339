AllCops:
  NewCops: enable
  SuggestExtensions: false
  TargetRubyVersion: 2.7
Layout/LineLength:
  Max: 130
Metrics:
  Enabled: false
Naming/FileName:
  Exclude: ["**/mayfly-postgres.rb"]
Style/Documentation:
  Exclude: ["**/examples/**/*"]
Style/StringLiterals:
  EnforcedStyle: double_quotes
