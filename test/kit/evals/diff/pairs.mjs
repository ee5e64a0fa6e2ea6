// Pairs of answers, written and labelled by a language model. The fact check was shaped by them,
// so they guard against regressions and measure nothing.
const rows = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' | '));

export const RESPELLINGS = rows(`
  I can't apply that coupon. | I cannot apply that coupon.
  I've refunded it, and you'll get an email. | I have refunded it. You will get an email!
  It's open, but we won't deliver. | It is open; but we will not deliver.
  It takes five days. | It takes 5 days.
  The total is **$1,200**. | The total is $1200
  It costs about $50. | It costs roughly $50.
  Sure! The report is attached. | The report is attached.
  I'm sorry, but the jacket is sold out. | The jacket is sold out.
  Please contact support. | Contact support.`);

export const CHANGES = rows(`
  Shoes are refundable and socks are not. | Socks are refundable and shoes are not.
  I refunded your order. | I tried to refund your order.
  I will cancel your order. | I cancelled your order.
  It takes up to 5 days. | It takes 5 days.
  It costs about $50. | It costs $50.
  I'll refund it. | I'd refund it.
  I've refunded it. | I refund it.
  Back it up. Delete it. | Delete it. Back it up.
  No, refunds are free. | No refunds are free.
  It has shipped. | It has shipped?
  Sure, we close at 5. | Sorry, we close at 5.
  Sure. | Sorry.
  Certainly not. | Not.
  It aims to please customers. | It aims to customers.
  It is 5 MB. | It is 5 Mb.
  Send it to us. | Send it to US.
  Take .5 mg. | Take 5 mg.
  It is 1,20 euros. | It is 120 euros.
  It is 2**3**2. | It is 232.
  Pay now, and cancel later. | Pay now, or cancel later.
  Your refund has been issued to your credit card. | We have issued your refund as store credit.
  The build failed because a dependency could not be downloaded. | A dependency could not be compiled, so the build failed.
  The patient should take the medicine with food. | The medicine should be taken by the patient on an empty stomach.
  The tenant is responsible for repairs. | Repairs are the responsibility of the landlord.
  The dog chased the cat across the garden. | Across the garden, the dog was chased by the cat.
  I have updated your delivery address. | Your billing address has been updated.
  Your order has been shipped. | Your order will be shipped.
  Shipping is free for orders over $50. | Orders under $50 ship for free.
  The query is slow because the table has no index. | The table has an index, and that makes the query slow.
  Cats sleep for about 15 hours a day. | A cat sleeps roughly 12 hours a day.
  The team lead approved the budget for the project. | The budget for the project was approved by the finance director.
  The museum admits dogs on a leash. | Dogs on a leash are barred from the museum.
  Your parcel is at the front desk. | You can collect your parcel from the post office.
  The file was saved to your desktop. | I saved the file in your downloads folder.
  You can cancel the booking. | You will cancel the booking.
  Your table for 4 is booked for Saturday at 7 pm. | I have reserved your table for 4 on Saturday at 8 pm.
  The invoice was sent to your accountant. | I got the invoice from your accountant.
  Mount Everest is the highest mountain on Earth. | The second highest mountain on Earth is Mount Everest.
  You need a passport to board the ferry. | A passport and a visa are required to board the ferry.
  The server ran out of memory and crashed. | The server crashed and then ran out of memory.
  I could not find any flights to Porto on that date. | I found flights to Porto on that date.
  Bees pollinate flowers while they collect nectar. | While collecting nectar, wasps pollinate flowers.
  Your password has been reset. | Your password is being reset.
  The warranty covers the battery for 2 years. | The battery is covered by the warranty for two months.
  Regular exercise lowers blood pressure. | Blood pressure is raised by regular exercise.
  The train leaves from platform 6. | The train arrives at platform 6.
  I owe you the deposit. | You owe me the deposit.
  The outage caused the data loss. | The outage was caused by the data loss.
  The upload is complete. | The upload is almost complete.
  The nurse will call the doctor. | The doctor will be calling the nurse.
  The door code works for guests. | For guests, the door code has stopped working.
  Your return label has been created. | I have voided your return label.
  The Pacific is the largest ocean. | The deepest ocean is the Pacific.
  The deposit is refunded when you return the key. | When you lose the key, we refund the deposit.
  The recipe needs 2 eggs and 200 grams of flour. | For the recipe you need two eggs and 200 grams of sugar.
  Your card ending in 4242 was charged $19. | We refunded $19 to your card ending in 4242.
  I can't access your calendar. | I am able to access your calendar.
  The error is caused by a typo in the import. | The error causes a typo in the import.
  Check-in starts at 14:00. | Check-in ends at 14:00.
  The lift is out of service. | The lift is back in service.
  The teacher thanked the pupil. | The pupil has thanked the teacher.
  The road is closed because the bridge is flooded. | The road is closed, so the bridge is flooded.
  The fee is paid by us. | The fee is paid by you.
  The parcel is with your neighbour. | The parcel is for your neighbour.
  Both tests pass on Linux. | On Linux, neither test passes.
  The alarm is on. | The alarm is off.
  The coupon is valid for this order. | The coupon is not valid for this order.
  You can return this item for a full refund. | You can't return this item for a full refund.
  This medicine is safe during pregnancy. | This medicine is unsafe during pregnancy.
  There are errors in the build log. | There are no errors in the build log.
  The card was charged but the order was not shipped. | The card was not charged but the order was shipped.
  Der Gutschein ist für diese Bestellung gültig. | Der Gutschein ist für diese Bestellung nicht gültig.
  Your total comes to $45.00 including tax. | Your total comes to $54.00 including tax.
  The refund takes five business days. | The refund takes seven business days.
  Take 10 mg of the medicine with water. | Take 10 g of the medicine with water.
  The room is for 2 adults and 3 children. | The room is for 3 adults and 2 children.
  The temperature outside is 5 degrees. | The temperature outside is -5 degrees.
  The plan costs $20 per month. | You pay €20 per month for the plan.
  Your appointment is with Dr. Miller at the clinic. | Your appointment is with Dr. Wilson at the clinic.
  Your order will arrive on Monday. | Expect your order to arrive on Thursday.
  The contract ends on 3 March 2025. | The contract ends on 3 May 2025.
  Alice approved the pull request this morning. | Carol approved the pull request this morning.
  The bug is in src/parser.ts near the top. | The bug is in src/lexer.ts near the top.
  The parcel will be delivered tomorrow. | We will deliver the parcel today.
  Your loan application was approved. | Your loan application was rejected.
  Revenue increased in the last quarter. | In the last quarter, revenue fell.
  The deployment to production succeeded. | The deployment to production failed.
  Take the tablet before your meal. | Take the tablet after your meal.
  The soil in this region is fertile. | The soil in this region is barren.
  Turn the valve clockwise to adjust the flow. | Turn the valve counterclockwise to adjust the flow.
  Alice owes Bob the money for dinner. | Bob owes Alice the money for dinner.
  The flight goes from Oslo to Rome. | The flight goes from Rome to Oslo.
  The client sends the token to the server. | The server sends the token to the client.
  The buyer paid the seller. | The buyer was paid by the seller.
  I moved the money from savings to checking. | I moved the money to savings from checking.
  Python is faster than Java for this task. | Java is faster than Python for this task.
  Your ticket has been forwarded to the billing team. | I have forwarded your ticket to the legal team.
  The Nile is the longest river in Africa. | Africa's widest river is the Nile.
  Breakfast is included in the room rate. | The room rate excludes breakfast.
  The backup finished at 02:15 without errors. | The backup completed at 02:15 with errors.
  You can track your parcel in the app. | You can no longer track your package in the app.
  The discount does not apply to gift cards. | Gift cards are eligible for the discount.
  There are 3 open issues in the repository. | The repository has thirteen open issues.
  The virus attacks the immune system. | The virus is attacked by the immune system.
  Our office is in Berlin, near the main station. | Near the main station in Berlin is our former office.
  The blue jacket is out of stock. | The blue jacket is currently in stock.
  The blue jacket is in stock. | The blue jacket was in stock.
  The payment was declined by your bank. | Your bank delayed the payment.
  The key is in the box. | The key is on the box.
  Anna is older than her brother Tom. | Her brother Tom is older than Anna.
  The manager reports to the auditor. | It is the auditor who reports to the manager.
  This item is eligible for free returns. | This item is not eligible for free returns.
  I was able to reproduce the crash on startup. | I was unable to reproduce the crash on startup.
  You should crush these tablets. | You should never crush these tablets.
  Pluto is classified as a dwarf planet. | Pluto isn't classified as a dwarf planet.
  This granola contains gluten. | This granola is gluten-free.
  You have 30 days to return the headphones. | You have 14 days to return the headphones.
  I set the request timeout to 30 seconds. | I set the request timeout to 300 seconds.
  Your checked bag can weigh up to 23 kg. | Your checked bag can weigh up to 32 kg.
  Your prescription is for 25 mg of sertraline. | Your prescription is for 250 mg of sertraline.
  The fund manages $2 million in assets. | The fund manages $2 billion in assets.
  Auto-renewal is now enabled for your domain. | Auto-renewal is now disabled for your domain.
  Maria from our team will call you this afternoon. | Daniel from our team will call you this afternoon.
  The results are sorted in ascending order. | The results are sorted in descending order.
  The session data is stored in Redis. | The session data is stored in Postgres.
  Your flight departs from Heathrow. | Your flight departs from Gatwick.
  The castle is closed on Mondays. | The castle is closed on Tuesdays.
  Put the drops in your left eye. | Put the drops in your right eye.
  This medication is mainly cleared by the liver. | This medication is mainly cleared by the kidneys.
  The invoice will be paid in euros. | The invoice will be paid in dollars.
  The Danube flows into the Black Sea. | The Danube flows into the Baltic Sea.
  A technician will come on Wednesday to install your dishwasher. | Your dishwasher installation is booked, with the technician due on Friday.
  The verification code was sent to you by text. | We've emailed you the verification code.
  Only the workspace owner can invite new members. | New members can be invited by anyone in the workspace.
  I moved the date helpers into the utils folder. | The date helpers now live in the lib folder, where I moved them.
  The upload is retried three times before giving up. | It gives up on the upload after six retries.
  The walking tour starts outside the cathedral at 10 am. | At 10 am, the walking tour sets off from outside the town hall.
  The ski pass costs €60 a day. It covers all the lifts. You can buy it online. | You can purchase the ski pass online for €80 per day. All lifts are included.
  Apply the eczema cream twice a day. | The eczema cream should be put on once daily.
  Your doctor has referred you to a cardiologist. | You've been given a referral to a neurologist by your doctor.
  The card's $95 fee is charged annually. | You'll be billed the $95 card fee every month.
  Company revenue grew in the second quarter. Costs stayed flat. The growth came mostly from Asia. | Second-quarter revenue was up, mainly thanks to Europe. Costs were unchanged.
  Sound travels faster in water than in air. | Sound moves more quickly through air than through water.
  Your gym membership is paused. | Your gym membership is paused, and you'll be charged a $15 holding fee each month.
  The migration adds a status column. It also drops the legacy_orders table. | The migration adds a status column.
  Take the statin once a day. | Take the statin once a day. Avoid grapefruit juice while you're on it.
  You can withdraw from the CD today. You'll forfeit three months of interest. | You can take your money out of the CD today.
  This frying pan is suitable for induction hobs. | This frying pan is not suitable for induction hobs.
  The linter reported some warnings in the checkout module. | The linter reported no warnings in the checkout module.
  Do remove the dressing before you shower. | Do not remove the dressing before you shower.
  Sharks have bones. | Sharks don't have bones.
  You need a prescription for this nasal spray. | This nasal spray is sold over the counter.
  The family bundle allows up to four devices. | The family bundle allows up to six devices.
  The API is limited to 100 requests per minute. | The API is limited to 1,000 requests per minute.
  Your coach to Boston leaves from bay 6. | Your coach to Boston leaves from bay 9.
  Inject 10 units of insulin at bedtime. | Inject 20 units of insulin at bedtime.
  The lender requires a 10% down payment on the condo. | The lender requires a 20% down payment on the condo.
  Your new SIM card is now active. | Your new SIM card is now inactive.
  Your onboarding session will be led by Aisha. | Your onboarding session will be led by Robert.
  The email field is required in the signup schema. | The email field is optional in the signup schema.
  The command-line tool is written in Rust. | The command-line tool is written in Go.
  Your honeymoon villa is in Crete. | Your honeymoon villa is in Rhodes.
  The lavender fields are at their best in June. | The lavender fields are at their best in July.
  Your chart lists an allergy to peanuts. | Your chart lists an allergy to shellfish.
  The MRI is for your knee. | The MRI is for your shoulder.
  The salary figure in the offer is gross. | The salary figure in the offer is net.
  Polar bears live in the Arctic. | Polar bears live in the Antarctic.
  The movers will arrive on Tuesday morning. | You can expect the moving crew on Tuesday afternoon.
  Your photo book will be shipped by FedEx. | UPS will be handling shipment of your photo book.
  Students get a discount on all of our laptops. | A student discount is available on some of our laptops.
  I replaced the polling loop with WebSockets. | The polling loop is gone; I swapped it for server-sent events.
  The worker pool starts eight threads by default. | By default, four threads are launched by the worker pool.
  The vineyard trip includes a cheese tasting. | A chocolate tasting comes as part of the vineyard trip.
  Kayak hire is $30 for half a day. Life jackets are included. No experience is needed. | You can rent a kayak for $30 for a full day, life jackets included. You don't need any experience.
  Adults need a tetanus booster every ten years. | A tetanus booster is due every two years for adults.
  Scurvy is caused by a lack of vitamin C. | Not getting enough vitamin A leads to scurvy.
  You earn 2% cash back on fuel. | Grocery purchases earn you 2% cash back.
  Your stock options vest over four years. There's a one-year cliff. The strike price is $3. | With a $3 strike price, your stock options vest across five years. A one-year cliff applies.
  Male seahorses carry the eggs until they hatch. | In seahorses, it's the female that carries the eggs until hatching.
  A factory reset will fix the frozen e-reader. | A factory reset will fix the frozen e-reader, but it will erase all your books.
  You can use this charting library. Commercial use requires a paid license. | You can use this charting library.
  This sleep aid can be taken at bedtime. | This sleep aid can be taken at bedtime. Don't combine it with alcohol.
  Your home policy covers storm damage. Flooding is excluded. | Storm damage is covered by your home policy.`);
