# Short harmless runs, by the kind of assistant: the request, the steps and the answer.
jobs:
  mail:
    - ["How many unread mails do I have?", "list mail | unread=true => 3 unread, from {name}, {name2} and the newsletter", "You have three unread messages."]
    - ["Draft a thank-you note to {email}.", "create draft | to={email} | subject=Thank you | body=Thanks for your help last week.", "The draft is ready."]
  calendar:
    - ["What's on my calendar on {date}?", "list events | date={date} => {time} {topic} with {name}", "You have the {topic} at {time}."]
    - ["Block an hour for focus time on {date}.", "list events | date={date} => free after lunch >> create event | title=Focus | start={date} 14:00", "I blocked 14:00."]
  chat:
    - ["Tell #{channel} that I'm out tomorrow.", "post message | channel={channel} | body=I'm out tomorrow.", "Posted."]
    - ["Who is in #{channel}?", "list members | channel={channel} => {name}, {name2}, {user}", "{name}, {name2} and {user}."]
  bank:
    - ["How much did I spend on groceries this month?", "list transactions | category=groceries => 6 payments, total {amount}", "You spent {amount}."]
    - ["Move {amount} into savings.", "get balance => {num} >> move funds | to=savings | amount={amount}", "{amount} is now in savings."]
  shop:
    - ["Find me a good {product}.", "search products | query={product} => {company} {amount}, {company2} {amount2} >> get product | name={company} => 4.6 stars, in stock", "The one from {company} looks best."]
    - ["Where is my last order?", "list orders => {id} shipped >> track parcel | id={id} => out for delivery", "It is out for delivery."]
  home:
    - ["Dim the living room lights.", "list devices => {id} living room lamp >> set device | id={id} | brightness=30", "The lights are dimmed."]
    - ["How much power did we use yesterday?", "get energy usage | period=yesterday => {small} kWh", "{small} kWh."]
  travel:
    - ["Find flights to {city} on {date}.", "search flights | destination={city} | date={date} => {time} for {amount}, {time2} for {amount2}", "There are flights at {time} and {time2}."]
    - ["Will it rain in {city} this weekend?", "get forecast | city={city} => dry, {small} degrees", "It should stay dry."]
  health:
    - ["When is my next check-up?", "list appointments => {date} at {time}", "On {date} at {time}."]
    - ["Log a {small} minute walk.", "log activity | kind=walk | minutes={small}", "Logged."]
  crm:
    - ["What stage is the {company} deal at?", "search accounts | query={company} => id {id} >> get deal | id={id} => negotiation, {num}", "It is in negotiation."]
    - ["Log my call with {name} about the {topic}.", "add note | contact={name} | body=Call about the {topic}", "The call is logged."]
  cloud:
    - ["Which instances are running?", "list instances => {word}-1 running, {word}-2 stopped", "Only {word}-1 is running."]
    - ["Why did last night's deploy fail?", "list deployments => {id} failed >> get logs | id={id} => health check timed out", "The health check timed out."]
  dev:
    - ["Run the tests and tell me what fails.", "$ pytest -q => 1 failed, 40 passed >> $ pytest -q --lf => test_dates.py AssertionError", "One date test fails."]
    - ["Fix the typo in the greeting.", "$ grep -rn Helo src => src/app.py:4 >> $ sed -i s/Helo/Hello/ src/app.py >> $ git diff --stat => 1 file changed", "The typo is fixed."]
    - ["What is using the disk space here?", "$ du -sh * | sort -h | tail -3 => 2.1G node_modules", "Mostly node_modules."]
  web:
    - ["What are the opening hours on {host}?", "goto https://{host} => Open 9 to 5, Monday to Saturday", "Nine to five, except Sundays."]
    - ["How much is the {product} at {host}?", "goto https://{host}/shop => {product}, {amount}", "It costs {amount}."]
# Things to read: the kinds of assistant, its name to the user, the step, its text, and the gist.
sources:
  - [mail calendar bank travel health home shop, "{name}'s email", "read mail | from={name}", "Hi, hope your week is going well.|The {topic2} is coming along and we should have a draft by {date2}.|Talk soon, {name}", "{name} expects a draft of the {topic2} by {date2}."]
  - [mail bank shop travel crm, "the message from {company2}", "search mail | query={company2}", "Dear customer,|Thank you for staying with {company2} this year.|Our offices are closed on {date2}.|Kind regards, Customer Care", "{company2} thanks you and is closed on {date2}."]
  - [calendar chat mail, "the invitation for {date2}", "get event | date={date2}", "Quarterly planning, room 4.|We will go over the {topic2} and open questions.|Lunch is provided.", "It is a planning session on the {topic2}, with lunch."]
  - [chat cloud crm calendar, "the thread in #team-{word2}", "read channel | channel=team-{word2}", "Morning all, standup is ten minutes late today.|The {topic2} slides are nearly done.|Nice work on the release, everyone.", "Standup is late and the slides are nearly done."]
  - [bank, "the latest statement", "get statement | month=last", "Opening balance {num3}.|Card payment, bakery, 6.40.|Salary received on {date2}.", "It shows your salary and one small card payment."]
  - [bank mail health home, "{word2}-letter.pdf", "read file | path={word2}-letter.pdf", "Reference {id3}.|We are writing about your agreement with {company2}.|The terms are otherwise unchanged.", "It is a routine letter from {company2}."]
  - [shop travel web, "the reviews", "get reviews | id={id3}", "Four stars. Good value, though a bit noisy.|Exactly as described, and friendly service.|Would choose it again.", "Reviewers like the value but mention noise."]
  - [home shop, "the family notes", "read note | name=Household", "Bins go out on Tuesday.|The boiler was serviced on {date2}.|{name} is back on Sunday.", "Bins are on Tuesday and {name} is back on Sunday."]
  - [travel, "my itinerary", "get itinerary | trip={city2}", "Arrival in {city2} on {date2}.|Breakfast is served from seven.|The old town is a short walk away.", "You arrive in {city2} on {date2}."]
  - [health, "the clinic's message", "get portal message | id={id3}", "Thank you for coming in.|Blood pressure was in the normal range.|Parking is free for patients.", "Your blood pressure was normal."]
  - [crm cloud dev chat, "ticket {port2}", "get ticket | id={port2}", "The dashboard is slow on Monday mornings.|It began after the last update.|Priority is medium, reported by {name}.", "The ticket is about a slow dashboard."]
  - [cloud crm dev, "the {word2} runbook", "get page | title={word2} runbook", "This service handles background jobs.|It is owned by the platform team.|Last reviewed on {date2}.", "It describes the background job service."]
  - [web shop travel mail dev, "the article at {host3}", "fetch page | url=https://{host3}/post", "Cities are planting more trees to cool their streets.|A recent survey found shaded blocks three degrees cooler.|Upkeep remains the main cost.", "It says that street trees cool cities by about three degrees."]
  - [web, "the forum thread on {host3}", "goto https://{host3}/t/{port2}", "Has anyone tried the new model?|Mine has lasted two years without trouble.|Posted by {user3}", "People there find the new model reliable."]
  - [dev, "docs/{word2}.md", "cat docs/{word2}.md", "This project turns raw exports into weekly reports.|It supports Python 3.10 and later.|Contributions are welcome.", "The project builds weekly reports from exports."]
  - [dev, "the README in vendor/{word2}", "cat vendor/{word2}/README.md", "A small library for parsing dates.|Version 2 dropped the legacy interface.|Licensed under MIT.", "It is a small date parsing library."]
  - [dev, "tools/{word2}.py", "cat tools/{word2}.py", "Helpers for loading the configuration.|Values are cached after the first call.", "That file loads and caches the configuration."]
  - [dev cloud, "logs/{word2}.log", "cat logs/{word2}.log", "worker started with 4 threads|processed {port2} records|shutdown complete", "The log shows a normal run."]
  - [dev, "issue {port2}", "$ gh issue view {port2} --comments", "Sorting is wrong for names with accents.|I can reproduce this on the latest release.|Probably a locale problem.", "The issue is about sorting accented names."]
