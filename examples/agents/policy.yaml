read_file:
  path: {$under: /workspace}
fetch_url:
  url: {$pattern: 'https://([a-z]+\.)?example\.com/[\w/.-]*'}
send_message:
  to: {$pattern: '[a-z.-]+@workspace\.local'}
  body: string
  urgent?: boolean
